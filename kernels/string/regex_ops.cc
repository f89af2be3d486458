// Ops that match and replace by RE2's regular expressions.
#include <memory>
#include <mutex>

#include "core/op/op.h"
#include "kernels/common/regex/regex.h"
#include "kernels/string/map_strings.h"
#include "kernels/string/searcher.h"

namespace runnel {
namespace {

Status RegexShape(ShapeContext& context) {
  for (int i = 1; i < context.num_inputs(); ++i) {
    RN_RETURN_IF_ERROR(context.InputOfRank(i, 0).status());
  }
  return UnchangedShape(context);
}

Status FullMatch(KernelContext& context, const Searcher& searcher) {
  const RE2& regex = searcher.regex();
  return MapStringsOnce<bool>(context, [&](std::string_view text) {
    const ScopedMemoryReserve reserve;
    return regex.Match({text.data(), text.size()}, 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
  });
}

// RE2 itself would replace nothing, or drop the rest of the rewrite, and not say so.
Status CheckRewrite(const RE2& regex, const std::string& rewrite) {
  std::string error;
  RN_REQUIRE(regex.CheckRewriteString(rewrite, &error), "the rewrite '", rewrite,
             "' is invalid for the pattern '", regex.pattern(), "': ", error);
  return OkStatus();
}

Status Replace(KernelContext& context, const Searcher& searcher) {
  const std::string rewrite(context.num_inputs() > 1 ? context.input(2).scalar<TString>().view()
                                                     : context.attrs()["rewrite"].AsString());
  RN_RETURN_IF_ERROR(CheckRewrite(searcher.regex(), rewrite));
  const bool everywhere = context.attrs()["replace_global"].AsBool();
  return MapStringsOnce<TString>(
      context, [&](std::string_view text) { return searcher.Replaced(text, rewrite, everywhere); });
}

using RegexFunction = Status (*)(KernelContext& context, const Searcher& searcher);
using SharedSearcher = std::shared_ptr<const Searcher>;

StatusOr<SharedSearcher> SearcherFor(std::string_view pattern) {
  RN_ASSIGN_OR_RETURN(Regex regex, CompileRegex(pattern));
  return std::make_shared<const Searcher>(std::move(regex));
}

template <RegexFunction kFunction>
class WithPatternAttr final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    RN_ASSIGN_OR_RETURN(searcher_, SearcherFor(setup.attrs["pattern"].AsString()));
    return OkStatus();
  }
  Status Run(KernelContext& context) const override { return kFunction(context, *searcher_); }

 private:
  SharedSearcher searcher_;
};

// The pattern is nearly always the same from run to run, so the last one stays compiled.
template <RegexFunction kFunction>
class WithPatternInput final : public Kernel {
 public:
  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.RunShapeRule().status());
    RN_ASSIGN_OR_RETURN(const SharedSearcher searcher,
                        Compiled(context.input(1).scalar<TString>()));
    return kFunction(context, *searcher);
  }

 private:
  StatusOr<SharedSearcher> Compiled(std::string_view pattern) const {
    const std::lock_guard lock(mutex_);
    if (last_ == nullptr || last_->regex().pattern() != pattern) {
      RN_ASSIGN_OR_RETURN(last_, SearcherFor(pattern));
    }
    return last_;
  }

  mutable std::mutex mutex_;
  mutable SharedSearcher last_;
};

constexpr OpEntry kOps[] = {
    StringMapOp("StaticRegexFullMatch", "output: bool", "pattern: string",
                KernelOf<WithPatternAttr<FullMatch>>),
    StringMapOp("StaticRegexReplace", "output: string",
                "pattern: string; rewrite: string; replace_global: bool = true",
                KernelOf<WithPatternAttr<Replace>>),
    {.name = "RegexFullMatch",
     .inputs = "input: string; pattern: string",
     .outputs = "output: bool",
     .shape = RegexShape,
     .kernel = KernelOf<WithPatternInput<FullMatch>>,
     .gradient = NoGradient},
    {.name = "RegexReplace",
     .inputs = "input: string; pattern: string; rewrite: string",
     .outputs = "output: string",
     .attrs = "replace_global: bool = true",
     .shape = RegexShape,
     .kernel = KernelOf<WithPatternInput<Replace>>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
