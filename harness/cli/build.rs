//! Lists the built-in suite for `include_bytes!`. Its folders are symbolic links, which `cargo package` follows.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["features", "fixtures"] {
        println!("cargo::rerun-if-changed={folder}");
        list(Path::new(folder), &mut files)?;
    }
    // The tests are listed from this folder as they compile. A package does not have it.
    if Path::new("tests/cases").exists() {
        println!("cargo::rerun-if-changed=tests/cases");
    }
    files.sort();
    let entry = |path: &PathBuf| {
        format!("({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n")
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("suite.rs"), format!("&[\n{}]", files.iter().map(entry).collect::<String>()))
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}
