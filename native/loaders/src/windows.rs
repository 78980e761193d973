//! Evenly spaced reads, numbered through a list of files.

pub struct Windows {
    /// For each file, its position in the dataset and the number of its first window.
    files: Vec<(u64, u64)>,
    stride: u64,
    pub count: u64,
}

impl Windows {
    /// Each file is its position and how many windows it has.
    pub fn new(files: impl IntoIterator<Item = (u64, u64)>, stride: u64) -> Self {
        let mut count = 0;
        let number = |(start, windows)| {
            count += windows;
            (start, count - windows)
        };
        Self { files: files.into_iter().map(number).collect(), stride, count }
    }

    /// The position of a window, whose number is below `count`.
    pub fn start(&self, number: u64) -> u64 {
        let (start, first) = self.files[self.files.partition_point(|&(_, first)| first <= number) - 1];
        start + (number - first) * self.stride
    }
}
