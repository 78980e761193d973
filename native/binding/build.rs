use std::env;

fn main() {
    napi_build::setup();
    // A package is linked against an old glibc, so that old systems can load it. See build/packaging/glibc.mjs.
    println!("cargo::rerun-if-env-changed=SHARDSCOPE_SYSROOT");
    if let Ok(sysroot) = env::var("SHARDSCOPE_SYSROOT") {
        // GCC would still look in the machine's own folders first.
        for argument in
            [format!("--sysroot={sysroot}"), format!("-B{sysroot}/usr/lib64"), format!("-L{sysroot}/usr/lib64")]
        {
            println!("cargo::rustc-link-arg={argument}");
        }
    }
}
