version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - lll
    - misspell
    - nilerr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
