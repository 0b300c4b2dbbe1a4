//! One memory in one instance of a WebAssembly module, which imports nothing.
//!
//! Bytes cross in one buffer. The host asks for room with `stg_reserve`, writes its input there
//! and calls a function, which leaves its output at `stg_address`, `stg_length` bytes long. The
//! function returns 0, or else 1 and the output is an error's class, line and message, a line each.

use std::cell::RefCell;

use stg_core::proto::Message;
use stg_core::{Core, Error, ErrorKind, Importing, Result};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static CORE: RefCell<Core> = RefCell::new(Core::new(""));
}

/// Runs work on the buffer's bytes at a time in epoch seconds, and puts its outcome there.
fn run(now: f64, work: impl FnOnce(&mut Core, &[u8]) -> Result<Vec<u8>>) -> u32 {
    let input = BUFFER.take();
    let outcome = CORE.with_borrow_mut(|core| {
        core.set_time(now)?;
        let output = work(core, &input);
        if core.has_changes() || core.has_traces() {
            core.take_changes(); // There is no store to give them to.
        }
        output
    });
    let status = outcome.is_err().into();
    BUFFER.set(outcome.unwrap_or_else(describe));
    status
}

/// The classes are named as in the daemon's `stg-error` trailer.
fn describe(Error { kind, message }: Error) -> Vec<u8> {
    let (class, line) = match kind {
        ErrorKind::InvalidArgument => ("InvalidArgumentError", 0),
        ErrorKind::Stl { line } => ("StlError", line),
        ErrorKind::NotFound => ("NodeNotFoundError", 0),
        ErrorKind::AlreadyExists => ("AlreadyExistsError", 0),
        ErrorKind::FailedPrecondition => ("FailedPreconditionError", 0),
        ErrorKind::RevisionMismatch => ("RevisionMismatchError", 0),
        ErrorKind::PermissionDenied => ("PermissionDeniedError", 0),
        ErrorKind::Damaged => ("DamagedStoreError", 0),
    };
    format!("{class}\n{line}\n{message}").into_bytes()
}

/// Stands in for the daemon's scheduler.
fn refresh_gravity(core: &mut Core) {
    if core.gravity_is_stale() {
        core.apply_gravity(&mut core.gravity_job());
    }
}

#[allow(unsafe_code)]
mod exports {
    use super::*;

    /// Returns null if there is no such room.
    #[unsafe(no_mangle)]
    extern "C" fn stg_reserve(length: usize) -> *mut u8 {
        BUFFER.with_borrow_mut(|buffer| {
            *buffer = Vec::new();
            if buffer.try_reserve_exact(length).is_err() {
                return std::ptr::null_mut();
            }
            buffer.resize(length, 0);
            buffer.as_mut_ptr()
        })
    }

    #[unsafe(no_mangle)]
    extern "C" fn stg_address() -> *const u8 {
        BUFFER.with_borrow(|buffer| buffer.as_ptr())
    }

    #[unsafe(no_mangle)]
    extern "C" fn stg_length() -> usize {
        BUFFER.with_borrow(Vec::len)
    }

    /// The input is a method's name, of `name_length` bytes, and then its encoded request.
    #[unsafe(no_mangle)]
    extern "C" fn stg_call(now: f64, name_length: usize) -> u32 {
        run(now, |core, input| {
            let (name, request) = input.split_at(name_length);
            if name != b"Write" {
                refresh_gravity(core); // A run of writes pays for it once, afterwards.
            }
            core.call(&String::from_utf8_lossy(name), request)
        })
    }

    #[unsafe(no_mangle)]
    extern "C" fn stg_export(now: f64) -> u32 {
        run(now, |core, _| {
            refresh_gravity(core);
            Ok(core.export())
        })
    }

    /// The input is an export, and the output an encoded `ImportReport`.
    #[unsafe(no_mangle)]
    extern "C" fn stg_import(now: f64, dry_run: u32) -> u32 {
        let how = Importing { dry_run: dry_run != 0, ..Importing::default() };
        run(now, |core, file| Ok(core.import(file, how)?.encode_to_vec()))
    }
}
