# Builds wheels that need no compiler, tries each, and attaches them to a draft of the tag's release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # The wheel is abi3, so it serves every later version too.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Install the wheel and recall a fact
        env:
          STG_HOME: ${{ runner.temp }}/stg
        run: |
          python -m pip install dist/*-abi3-*.whl
          stg ingest '[Newton] -> [Calculus]'
          stg propagate Newton | grep Calculus
          stg stop
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  portable:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the source distribution, and the client that needs no Rust
        run: |
          pipx run build --sdist --outdir dist .
          pipx run build --outdir dist clients/python
      - uses: actions/upload-artifact@v4
        with:
          name: portable
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [wheels, portable]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
