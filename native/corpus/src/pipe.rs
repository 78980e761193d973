//! Standard input as a corpus file. What is read while its format is detected is kept, and the job reads that again.

use std::{
    io::{self, Read},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use bytes::{Buf, Bytes};

use base::{
    failure::{Failure, Result},
    task::{Cancellation, Task},
};

const BLOCK_BYTES: usize = 64 << 10;
const BLOCKS_AHEAD: usize = 32;
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(100);

pub struct Pipe {
    blocks: Mutex<Blocks>,
    bytes: AtomicU64,
    cancellation: Cancellation,
}

struct Blocks {
    incoming: Receiver<io::Result<Bytes>>,
    kept: Vec<Bytes>,
    is_keeping: bool,
}

impl Pipe {
    /// A thread of its own does the reading, so that a job can be cancelled while the pipe is silent.
    pub fn open(task: &Task) -> Result<Arc<Self>> {
        let (sender, incoming) = mpsc::sync_channel(BLOCKS_AHEAD);
        let forward = move || {
            let mut buffer = vec![0; BLOCK_BYTES];
            loop {
                let block = match io::stdin().read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| Bytes::copy_from_slice(&buffer[..length])),
                };
                if sender.send(block).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().spawn(forward).map_err(|error| Failure::no_thread(&error))?;
        let blocks = Mutex::new(Blocks { incoming, kept: vec![], is_keeping: true });
        Ok(Arc::new(Self { blocks, bytes: AtomicU64::new(0), cancellation: task.cancellation() }))
    }

    /// After this, only one more reader may read it.
    pub fn stop_keeping(&self) {
        self.blocks.lock().unwrap().is_keeping = false;
    }

    /// How much has been read so far.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Reads from the start.
    pub fn reader(self: &Arc<Self>) -> PipeReader {
        PipeReader { pipe: self.clone(), next: 0, block: Bytes::new() }
    }

    /// Empty at the end.
    fn block(&self, number: usize) -> io::Result<Bytes> {
        let mut blocks = self.blocks.lock().unwrap();
        if let Some(block) = blocks.kept.get(number) {
            return Ok(block.clone());
        }
        loop {
            self.cancellation.check().map_err(io::Error::other)?;
            let block = match blocks.incoming.recv_timeout(CANCELLATION_INTERVAL) {
                Ok(block) => block?,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Ok(Bytes::new()),
            };
            self.bytes.fetch_add(block.len() as u64, Relaxed);
            if blocks.is_keeping {
                blocks.kept.push(block.clone());
            }
            return Ok(block);
        }
    }
}

pub struct PipeReader {
    pipe: Arc<Pipe>,
    next: usize,
    block: Bytes,
}

impl Read for PipeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.is_empty() {
            self.block = self.pipe.block(self.next)?;
            self.next += 1;
        }
        (&mut self.block).reader().read(buffer)
    }
}
