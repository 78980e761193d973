//! The Node addon: start a call, poll it, cancel it. Everything else is the `api` crate.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    thread,
};

use napi::{bindgen_prelude::Function, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;

use base::{failure::Failure, task::Task};
use storage::access;

#[global_allocator]
static ALLOCATOR: storage::ExitWhenOutOfMemory = storage::ExitWhenOutOfMemory;

#[napi(js_name = "Engine")]
pub struct NodeEngine(Arc<api::Engine>);

#[napi]
pub struct Call(Arc<Task>);

#[napi]
impl NodeEngine {
    /// If `served` is given, the whole process can access only those folders from now on.
    #[napi(constructor)]
    pub fn new(resources: String, cache: String, served: Option<Vec<String>>) -> napi::Result<Self> {
        if let Some(served) = served {
            access::confine(&served.into_iter().map(Into::into).collect::<Vec<_>>())?;
        }
        storage::exit_on_bus_error();
        // Every panic is caught and reported as a failure, so printing it would say the same thing twice.
        if std::env::var_os("RUST_BACKTRACE").is_none() {
            panic::set_hook(Box::new(|_| {}));
        }
        Ok(Self(Arc::new(api::Engine::new(resources.into(), cache.into()))))
    }

    /// Each call has a thread of its own: libuv has only four, and a job may hold one for hours.
    #[napi]
    pub fn start(&self, method: String, params: String, end: Function<String, ()>) -> napi::Result<Call> {
        let end = end.build_threadsafe_function().build()?;
        let (engine, task) = (self.0.clone(), Arc::new(Task::default()));
        let call = Call(task.clone());
        thread::Builder::new().name("shardscope".into()).spawn(move || {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| engine.call(&method, &params, &task)));
            let outcome = outcome.unwrap_or_else(|panic| api::failed(&Failure::from_panic(&*panic)));
            end.call(outcome, ThreadsafeFunctionCallMode::Blocking);
        })?;
        Ok(call)
    }
}

#[napi]
impl Call {
    #[napi]
    pub fn poll(&self) -> napi::Result<String> {
        serde_json::to_string(&self.0.progress()).map_err(|error| napi::Error::from_reason(error.to_string()))
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}
