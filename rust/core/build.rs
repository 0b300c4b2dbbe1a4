//! Generates the Rust form of the messages in `protos/`.

use std::error::Error;

const PROTOS: &str = "../../protos";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={PROTOS}/stg");
    let roots = [
        "stg/v1/memory.proto",
        "stg/v1/admin.proto",
        "stg/v1/porting.proto",
        "stg/v1/skill.proto",
        "stg/store/v1/records.proto",
    ];
    prost_build::Config::new()
        // Ordered maps make equal values encode to equal bytes.
        .btree_map(["."])
        .compile_fds(protox::compile(roots, [PROTOS])?)?;
    Ok(())
}
