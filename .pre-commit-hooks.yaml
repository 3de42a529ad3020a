- id: graphop-validate
  name: graphop validate
  description: Checks op specs and graphs, and runs their examples.
  language: python
  entry: graphop validate
  # Whole folders, since a change to one spec can break a graph in another file.
  args: [.]
  pass_filenames: false
  # pre-commit does not count a file that a commit deletes, so no pattern of files would do.
  always_run: true
- id: graphop-import
  name: graphop import --check
  description: Checks that imported specs are up to date with their headers. Give it args such as [include, -o, specs].
  language: python
  entry: graphop import --check
  args: [include, -o, specs]
  pass_filenames: false
  always_run: true
