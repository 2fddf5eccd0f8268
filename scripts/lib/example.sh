# shellcheck shell=bash
# A new user's first project.

# example_project FOLDER DEPENDENCY: makes one that holds the README's example, and gets akern as DEPENDENCY says.
example_project() {
    mkdir -p "$1/src"
    # shellcheck disable=SC2016 # The fences of Markdown.
    sed -n '/^```rust$/,/^```$/{/^```/!p;/^```$/q;}' "$README" >"$1/src/main.rs"
    printf '[package]\nname = "example"\nedition = "2024"\n\n[dependencies]\nakern = %s\n' "$2" >"$1/Cargo.toml"
}

readonly README=$PWD/README.md
