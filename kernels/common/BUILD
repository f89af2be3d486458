# What families of ops share, in one folder for each job. Nothing here registers an op.
