name: crosscheck
description: Puts the command `crosscheck` on PATH, and can run the repository's testsets with it.

inputs:
  source:
    description: >-
      Where crosscheck comes from: a git URL, with `#REVISION` to pin it; `xtask` for this repository's own
      `cargo xtask`; or nothing, for the repository that holds this action, or else the last one in the cache.
    default: ""
  test:
    description: With `true`, runs `crosscheck test`, and installs the tools and the Python environment that it lacks.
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
        # A binary needs the C library that it was built against.
        system=$(sha256sum </etc/os-release | cut -c1-16)
        fallback=
        # In a container the checkout has another owner, and git refuses to work in it.
        if [ "$SOURCE" = xtask ]; then
          version=$(find . -name target -prune -o -type f \( -name '*.rs' -o -name 'Cargo.*' \) -print0 | sort -z | xargs -0 sha256sum)
        elif [[ "$SOURCE" = *'#'* ]]; then
          version=$SOURCE
        elif [ -n "$SOURCE" ]; then
          version=$(git -C / ls-remote -- "$SOURCE" HEAD)
        elif grep -qsx 'name = "crosscheck"' "$home/xtask/Cargo.toml"; then
          version=$(cd "$home" && find xtask harness-c target-configs Cargo.lock -type f -print0 | sort -z | xargs -0 sha256sum)
        else
          # A pull request from a fork gets no repository variables, but it can read the base branch's cache.
          version=unknown
          fallback=crosscheck-$RUNNER_ARCH-$system-
        fi
        echo "key=crosscheck-$RUNNER_ARCH-$system-$(echo "$version" | sha256sum | cut -c1-32)" >>"$GITHUB_OUTPUT"
        echo "fallback=$fallback" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v5
      if: steps.find.outputs.fallback == ''
      with:
        path: ${{ runner.temp }}/crosscheck
        key: ${{ steps.find.outputs.key }}
    - uses: actions/cache/restore@v5
      if: steps.find.outputs.fallback != ''
      with:
        path: ${{ runner.temp }}/crosscheck
        key: ${{ steps.find.outputs.key }}
        restore-keys: ${{ steps.find.outputs.fallback }}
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
        elif grep -qsx 'name = "crosscheck"' "$GITHUB_ACTION_PATH/../../../xtask/Cargo.toml"; then
          cargo install --locked --root "$root" --path "$GITHUB_ACTION_PATH/../../../xtask"
        else
          echo "::error::Put the git URL of crosscheck in SOURCE in the workflow, or in the repository variable CROSSCHECK_GIT."
          exit 1
        fi
        echo "$root/bin" >>"$GITHUB_PATH"
    - name: Test
      if: inputs.test == 'true'
      shell: bash
      env:
        PLATFORM: ${{ inputs.platform }}
        SHARD: ${{ inputs.shard }}
      run: crosscheck test --install-tools ${PLATFORM:+--platform "$PLATFORM"} ${SHARD:+--shard "$SHARD"}
