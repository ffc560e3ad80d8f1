name: crosscheck
description: Puts the command `crosscheck` on PATH, and can run the repository's testsets with it.

inputs:
  source:
    description: >-
      Where crosscheck comes from: a git URL, with `#REVISION` to pin it; `xtask` for this repository's own
      `cargo xtask`; or nothing, for the repository that holds this action.
    default: ""
  test:
    description: With `true`, runs `crosscheck test`, and installs the cross compiler and QEMU if they are missing.
    default: "false"
  platform:
    description: What runs the cases. The default is the project's.
    default: ""
  shard:
    description: K/N, to run one shard.
    default: ""

runs:
  using: composite
  steps:
    - id: find
      name: Find crosscheck
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        home=$(realpath "$GITHUB_ACTION_PATH/../../..")
        if [ "$SOURCE" = xtask ]; then
          version=$(git ls-files --stage '*.rs' '*Cargo.*' | sha256sum)
        elif [[ "$SOURCE" = *'#'* ]]; then
          version=$SOURCE
        elif [ -n "$SOURCE" ]; then
          version=$(git ls-remote -- "$SOURCE" HEAD)
        elif grep -qsx 'name = "crosscheck"' "$home/xtask/Cargo.toml"; then
          version=$(cd "$home" && find xtask harness-c target-configs Cargo.lock -type f -print0 | sort -z | xargs -0 sha256sum)
        else
          echo "::error::Set the repository variable CROSSCHECK_GIT to the git URL of crosscheck."
          exit 1
        fi
        # A binary needs the C library that it was built against.
        echo "key=$( (echo "$version"; cat /etc/os-release) | sha256sum | cut -c1-32)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/crosscheck
        key: crosscheck-${{ runner.arch }}-${{ steps.find.outputs.key }}
    - name: Install crosscheck
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        root=$RUNNER_TEMP/crosscheck
        mkdir -p "$root/bin"
        if [ "$SOURCE" = xtask ]; then
          printf '#!/bin/sh\nCARGO_TARGET_DIR="%s" exec cargo --quiet xtask "$@"\n' "$root/target" >"$root/bin/crosscheck"
          chmod +x "$root/bin/crosscheck"
        elif [ -x "$root/bin/crosscheck" ]; then
          echo "crosscheck is in the cache"
        elif [[ "$SOURCE" = *'#'* ]]; then
          cargo install --locked --root "$root" --git "${SOURCE%%#*}" --rev "${SOURCE#*#}" crosscheck
        elif [ -n "$SOURCE" ]; then
          cargo install --locked --root "$root" --git "$SOURCE" crosscheck
        else
          cargo install --locked --root "$root" --path "$GITHUB_ACTION_PATH/../../../xtask"
        fi
        echo "$root/bin" >>"$GITHUB_PATH"
    - name: Test
      if: inputs.test == 'true'
      shell: bash
      env:
        PLATFORM: ${{ inputs.platform }}
        SHARD: ${{ inputs.shard }}
      run: crosscheck test --install-tools ${PLATFORM:+--platform "$PLATFORM"} ${SHARD:+--shard "$SHARD"}
