# Try it with: goreleaser release --snapshot --clean
version: 2
project_name: replay

before:
  hooks:
    - rm -rf bin/share
    - mkdir -p bin/share/man bin/share/completions
    - sh -c 'REPLAY_MANUAL="$PWD/bin/share/man" go test -count=1 -run "^TestManual$" ./replay/cli'
    - sh -c 'gzip -9n bin/share/man/*.1'
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/replay completion $shell >bin/share/completions/replay.$shell || exit; done'

builds:
  - main: ./cmd/replay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/replay/replay/replay/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG*
      - docs
      - { src: bin/share/man/*, dst: man, strip_parent: true }
      - { src: bin/share/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    section: devel
    license: MIT
    homepage: https://github.com/replay/replay
    maintainer: The replay authors <replay@example.invalid>
    description: |-
      Repeat a JIT compiler's crash from a core dump
      Reads a dead JVM's core dump, says what crashed, and writes the replay file,
      classes and options that make another JVM repeat the compilation.
    contents:
      - { src: bin/share/man/*.1.gz, dst: /usr/share/man/man1/ }
      - { src: bin/share/completions/replay.bash, dst: /usr/share/bash-completion/completions/replay }
      - { src: bin/share/completions/replay.fish, dst: /usr/share/fish/vendor_completions.d/replay.fish }
      - { src: bin/share/completions/replay.zsh, dst: /usr/share/zsh/vendor-completions/_replay, packager: deb }
      - { src: bin/share/completions/replay.zsh, dst: /usr/share/zsh/site-functions/_replay, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/replay/copyright }

changelog:
  disable: true # the project keeps its own
