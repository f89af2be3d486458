// Adds the contents of a GraphDef to a graph.
#include "core/graph/import.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/graph/control_flow.h"
#include "core/graph/list_allowance.h"
#include "core/graph/node_order.h"
#include "core/graph/transaction.h"

namespace runnel {
namespace {

// Earlier producers wrote a Placeholder's unknown shape as that of a scalar.
constexpr int kFirstProducerWithUnknownRank = 22;

Status CheckVersions(const VersionDef& versions) {
  RN_REQUIRE(versions.producer >= 0, "the GraphDef has the negative producer version ",
             versions.producer);
  RN_REQUIRE(versions.min_consumer <= kGraphDefVersion, "the GraphDef needs a consumer of version ",
             versions.min_consumer, " or later, but this one has version ", kGraphDefVersion);
  RN_REQUIRE(std::ranges::count(versions.bad_consumers, kGraphDefVersion) == 0,
             "the GraphDef rules out consumers of version ", kGraphDefVersion);
  return OkStatus();
}

VersionDef MergeVersions(const VersionDef& a, const VersionDef& b) {
  std::set<int> bad_consumers(a.bad_consumers.begin(), a.bad_consumers.end());
  bad_consumers.insert(b.bad_consumers.begin(), b.bad_consumers.end());
  return {std::min(a.producer, b.producer),
          std::max(a.min_consumer, b.min_consumer),
          {bad_consumers.begin(), bad_consumers.end()}};
}

// Names together with their scopes: "a/b/c" also takes "a" and "a/b". It does not own them.
class TakenNames {
 public:
  void Add(std::string_view name) {
    while (names_.insert(name).second) name = name.substr(0, name.rfind('/'));
  }
  bool Contains(std::string_view name) const { return names_.contains(name); }

 private:
  std::unordered_set<std::string_view> names_;
};

class Importer {
 public:
  Importer(GraphDef& def, const ImportOptions& options, Graph& graph)
      : def_(def), options_(options), graph_(graph), count_(static_cast<int>(def.nodes.size())) {}

  StatusOr<ImportResults> Run() {
    RN_RETURN_IF_ERROR(CheckOptions());
    RN_RETURN_IF_ERROR(AddFunctions());
    RN_RETURN_IF_ERROR(IndexNodes());
    RN_RETURN_IF_ERROR(ChooseNames());
    RN_RETURN_IF_ERROR(ResolveEdges());
    RN_ASSIGN_OR_RETURN(const std::vector<int> order, SortNodes());
    ListAllowance lists(def_.nodes);
    for (const int position : order) {
      RN_RETURN_IF_ERROR(AddNode(position));
      const Node& node = *nodes_[position];
      RN_RETURN_IF_ERROR(lists.Take(node.name(), node.num_inputs() + node.num_outputs()));
    }
    for (const BackEdge& edge : back_edges_) {
      RN_ASSIGN_OR_RETURN(const Output source, OutputOf(edge.source));
      RN_RETURN_IF_ERROR(graph_.SetInput(nodes_[edge.consumer], edge.input_index, source));
    }
    return CollectResults();
  }

 private:
  // Where an edge starts: at a node of the graph, or else at one of the GraphDef.
  struct Source {
    Node* existing = nullptr;
    int position = -1;
    int index = 0;
  };

  struct BackEdge {
    int consumer;
    int input_index;
    Source source;
  };

  Status CheckOptions() const {
    for (const auto& [name, target] : options_.input_map) {
      const bool is_control = name.index == kControlIndex;
      const Status status = is_control ? graph_.CheckNode(target.node) : graph_.CheckOutput(target);
      RN_REQUIRE(status.ok(), "cannot map '", FormatTensorName(name.node, name.index),
                 "': ", status.message());
    }
    for (const Node* node : options_.control_dependencies)
      RN_RETURN_IF_ERROR(graph_.CheckNode(node));
    return OkStatus();
  }

  Status AddFunctions() {
    for (FunctionDef& function : def_.functions) {
      RN_RETURN_IF_ERROR(graph_.AddFunction(
          std::make_shared<const Function>(std::move(function), Author::kImport)));
    }
    for (const auto& [function, gradient] : def_.gradients) {
      RN_RETURN_IF_ERROR(graph_.library().SetGradient(function, gradient));
    }
    return OkStatus();
  }

  Status IndexNodes() {
    for (int i = 0; i < count_; ++i) {
      const NodeDef& node = def_.nodes[i];
      RN_RETURN_IF_ERROR(CheckNodeName(node.name));
      RN_REQUIRE(!node.op.empty(), "node '", node.name, "' names no op");
      RN_REQUIRE(positions_.Add(node.name), "the GraphDef has two nodes named '", node.name, "'");
    }
    nodes_.resize(count_);
    return OkStatus();
  }

  // Sets `prefix_` and `renamed_`. Under a prefix, the graph itself refuses a repeated name.
  Status ChooseNames() {
    prefix_ = options_.prefix;
    if (prefix_.ends_with('/')) prefix_.pop_back();
    const bool has_prefix = !options_.prefix.empty();
    if (has_prefix) RN_RETURN_IF_ERROR(WithContext(CheckNodeName(prefix_), "the import prefix"));

    TakenNames in_graph;
    if (has_prefix ? options_.uniquify_prefix : !options_.extends_graph) {
      for (int id = 0; id < graph_.num_nodes(); ++id) in_graph.Add(graph_.node(id)->name());
    }
    TakenNames in_def;
    if (options_.uniquify_names || options_.uniquify_prefix) {
      for (const NodeDef& node : def_.nodes) in_def.Add(node.name);
    }
    const auto with_suffix = [&](std::string_view name) {
      for (int suffix = 1;; ++suffix) {
        std::string candidate = StrCat(name, "_", suffix);
        if (!in_graph.Contains(candidate) && !in_def.Contains(candidate)) return candidate;
      }
    };

    if (has_prefix) {
      prefix_ = (in_graph.Contains(prefix_) ? with_suffix(prefix_) : prefix_) + "/";
      return OkStatus();
    }
    for (const NodeDef& node : def_.nodes) {
      if (!in_graph.Contains(node.name)) continue;
      RN_REQUIRE(options_.uniquify_names, "Node name '", node.name,
                 "' already exists in the Graph");
      renamed_.emplace(node.name, with_suffix(node.name));
    }
    return OkStatus();
  }

  std::string NewName(std::string_view name) const {
    const auto renamed = renamed_.find(name);
    return renamed != renamed_.end() ? renamed->second : std::string(prefix_).append(name);
  }

  // Empty if there is no such node.
  std::optional<Source> Find(TensorNameView name) const {
    if (const int position = positions_.Find(name.node); position >= 0) {
      return Source{.position = position, .index = name.index};
    }
    Node* existing = options_.extends_graph ? graph_.FindNode(name.node) : nullptr;
    if (existing == nullptr) return std::nullopt;
    return Source{.existing = existing, .index = name.index};
  }

  // Like Find, but the input map comes first.
  std::optional<Source> FindMapped(TensorNameView name) {
    if (options_.input_map.empty()) return Find(name);
    const auto mapping = options_.input_map.find({std::string(name.node), name.index});
    if (mapping == options_.input_map.end()) return Find(name);
    used_mappings_.insert(&mapping->first);
    return Source{.existing = mapping->second.node,
                  .index = name.index == kControlIndex ? kControlIndex : mapping->second.index};
  }

  Status ResolveEdges() {
    first_source_.reserve(count_ + 1);
    for (const NodeDef& node : def_.nodes) {
      first_source_.push_back(sources_.size());
      bool after_control = false;
      for (const std::string& input : node.inputs) {
        const std::optional<Source> source = FindMapped(ParseTensorName(input));
        RN_REQUIRE(source, "node '", node.name, "' has the unknown input '", input, "'");
        RN_REQUIRE(source->index == kControlIndex || !after_control, "node '", node.name,
                   "' lists the input '", input, "' after a control input");
        after_control = source->index == kControlIndex;
        sources_.push_back(*source);
      }
    }
    first_source_.push_back(sources_.size());
    return OkStatus();
  }

  std::span<const Source> SourcesOf(int position) const {
    return {sources_.data() + first_source_[position],
            sources_.data() + first_source_[position + 1]};
  }

  bool IsBackEdge(const Source& source, int consumer) const {
    return source.existing == nullptr && source.index != kControlIndex &&
           IsMerge(def_.nodes[consumer].op) && IsNextIteration(def_.nodes[source.position].op);
  }

  StatusOr<std::vector<int>> SortNodes() const {
    std::vector<Dependency> dependencies;
    dependencies.reserve(sources_.size());
    for (int i = 0; i < count_; ++i) {
      for (const Source& source : SourcesOf(i)) {
        if (source.existing == nullptr && !IsBackEdge(source, i))
          dependencies.emplace_back(source.position, i);
      }
    }
    std::vector<int> order = TopologicalOrder(count_, dependencies);
    if (std::ssize(order) == count_) return order;
    std::ranges::sort(order);
    int stuck = 0;
    while (stuck < std::ssize(order) && order[stuck] == stuck) ++stuck;
    return InvalidArgument(count_ - order.size(),
                           " nodes are in a cycle or depend on one, such as '",
                           def_.nodes[stuck].name, "'");
  }

  Node* NodeOf(const Source& source) const {
    return source.existing != nullptr ? source.existing : nodes_[source.position];
  }

  StatusOr<Output> OutputOf(const Source& source) const {
    const Output output{NodeOf(source), source.index};
    const Status status = graph_.CheckOutput(output);
    RN_REQUIRE(status.ok(), status.message());
    return output;
  }

  Status AddNode(int position) {
    NodeDef& def = def_.nodes[position];
    NodeSpec spec{.name = NewName(def.name),
                  .attrs = std::move(def.attrs),
                  .device = std::move(def.device),
                  .opaque = std::move(def.opaque),
                  .author = options_.author};
    if (spec.device.empty()) spec.device = options_.default_device;
    Status status = ConnectInputs(position, spec);
    if (status.ok()) status = AdaptAttrs(def.op, spec.attrs);
    const StatusOr<const Op*> op = status.ok() ? graph_.library().FindOpOrFunction(def.op) : status;
    if (!op.ok()) return WithContext(op.status(), "node '", def.name, "'");
    spec.op = *op;
    RN_ASSIGN_OR_RETURN(nodes_[position], graph_.AddNode(std::move(spec)));
    return OkStatus();
  }

  Status ConnectInputs(int position, NodeSpec& spec) {
    bool follows_imported_node = false;
    spec.inputs.reserve(SourcesOf(position).size());
    for (const Source& source : SourcesOf(position)) {
      if (IsBackEdge(source, position)) {
        back_edges_.push_back({position, static_cast<int>(spec.inputs.size()), source});
        spec.inputs.emplace_back();
        continue;
      }
      follows_imported_node |= source.existing == nullptr;
      if (source.index == kControlIndex) {
        spec.control_inputs.push_back(NodeOf(source));
      } else {
        RN_ASSIGN_OR_RETURN(spec.inputs.emplace_back(), OutputOf(source));
      }
    }
    if (!follows_imported_node) {
      const std::vector<Node*>& added = options_.control_dependencies;
      spec.control_inputs.insert(spec.control_inputs.end(), added.begin(), added.end());
    }
    return OkStatus();
  }

  // Updates the attrs that hold names, and those whose meaning has changed since they were written.
  Status AdaptAttrs(std::string_view op, AttrMap& attrs) const {
    if (def_.versions.producer < kFirstProducerWithUnknownRank && op == "Placeholder" &&
        attrs["shape"].AsShape().rank() == 0) {
      attrs.Set("shape", PartialShape());
    }
    if (!prefix_.empty() && IsEnter(op) && !attrs["frame_name"].AsString().empty()) {
      attrs.Set("frame_name", prefix_ + attrs["frame_name"].AsString());
    }
    if (attrs[kColocationAttr].AsStrings().empty()) return OkStatus();
    std::vector<std::string> groups = attrs[kColocationAttr].AsStrings();
    for (std::string& group : groups) {
      if (!group.starts_with(kColocationPrefix)) continue;
      const std::string_view other = std::string_view(group).substr(kColocationPrefix.size());
      RN_REQUIRE(!options_.validate_colocation || Find({other}),
                 "it is colocated with the unknown node '", other, "'");
      group = std::string(kColocationPrefix) + NewName(other);
    }
    attrs.Set(kColocationAttr, std::move(groups));
    return OkStatus();
  }

  StatusOr<ImportResults> CollectResults() {
    ImportResults results;
    for (const auto& [name, unused] : options_.input_map) {
      const std::optional<Source> source = Find({name.node, name.index});
      const bool is_defined = source && name.index < NodeOf(*source)->num_outputs();
      if (!is_defined && !used_mappings_.contains(&name)) results.missing_mappings.push_back(name);
    }
    for (const TensorName& name : options_.return_outputs) {
      const std::optional<Source> source = FindMapped({name.node, name.index});
      RN_REQUIRE(source, "the GraphDef has no node '", name.node, "' to return an output of");
      if (source->index == kControlIndex) {
        results.outputs.push_back({NodeOf(*source), kControlIndex});
      } else {
        RN_ASSIGN_OR_RETURN(results.outputs.emplace_back(), OutputOf(*source));
      }
    }
    for (const std::string& name : options_.return_nodes) {
      const std::optional<Source> source = Find({name});
      RN_REQUIRE(source, "the GraphDef has no node '", name, "' to return");
      results.nodes.push_back(NodeOf(*source));
    }
    return results;
  }

  GraphDef& def_;
  const ImportOptions& options_;
  Graph& graph_;
  const int count_;

  NameIndex positions_;
  std::string prefix_;  // Empty, or ends in a slash.
  std::unordered_map<std::string_view, std::string> renamed_;
  // The inputs of all nodes in a row, and where those of each node begin.
  std::vector<Source> sources_;
  std::vector<size_t> first_source_;
  std::vector<BackEdge> back_edges_;
  std::unordered_set<const TensorName*> used_mappings_;
  std::vector<Node*> nodes_;  // By position, once added.
};

}  // namespace

StatusOr<ImportResults> ImportGraphDef(GraphDef def, const ImportOptions& options, Graph& graph,
                                       ShapeRefiner* shapes) {
  RN_RETURN_IF_ERROR(CheckVersions(def.versions));
  Transaction transaction(graph, shapes);
  if (!def.functions.empty() || !def.gradients.empty()) transaction.IncludeLibrary();
  const int first_node = graph.num_nodes();
  RN_ASSIGN_OR_RETURN(ImportResults results, Importer(def, options, graph).Run());
  if (shapes != nullptr && !options.input_map.empty()) {
    for (int id = first_node; id < graph.num_nodes(); ++id)
      RN_RETURN_IF_ERROR(shapes->Check(*graph.node(id)));
  }
  graph.versions() = MergeVersions(graph.versions(), def.versions);
  transaction.Commit();
  return results;
}

}  // namespace runnel
