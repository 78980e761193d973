//! The generators and shuffles of NumPy, PyTorch and llm.c, word for word.

use base::{cpu, failure::Result, task::Task};

pub trait Words {
    fn word(&mut self) -> u32;
}

const STATE_WORDS: usize = 624;

/// MT19937: NumPy's `RandomState`, PyTorch's generator on the CPU, and llm.c's copy of that.
#[derive(Clone)]
pub struct Mersenne {
    state: [u32; STATE_WORDS],
    next: usize,
}

impl Mersenne {
    pub fn new(seed: u32) -> Self {
        let mut state = [seed; STATE_WORDS];
        for index in 1..STATE_WORDS {
            let before = state[index - 1];
            state[index] = (before ^ before >> 30).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        Self { state, next: STATE_WORDS }
    }

    #[inline(always)]
    fn twist(&mut self) {
        const LAG: usize = 397;
        let mixed = |own: u32, following: u32, lagged: u32| {
            lagged ^ (own & 0x8000_0000 | following & 0x7FFF_FFFF) >> 1 ^ (following & 1).wrapping_neg() & 0x9908_B0DF
        };
        // Three loops with no remainder in their indexes, which the compiler can turn into vector code.
        let state = &mut self.state;
        for index in 0..STATE_WORDS - LAG {
            state[index] = mixed(state[index], state[index + 1], state[index + LAG]);
        }
        for index in STATE_WORDS - LAG..STATE_WORDS - 1 {
            state[index] = mixed(state[index], state[index + 1], state[index + LAG - STATE_WORDS]);
        }
        state[STATE_WORDS - 1] = mixed(state[STATE_WORDS - 1], state[0], state[LAG - 1]);
    }

    #[cold]
    fn refill(&mut self) {
        self.twist();
        self.next = 0;
    }

    /// Several times faster than drawing the words. nanoGPT's model takes hundreds of millions.
    pub fn skip(&mut self, words: u64, task: &Task) -> Result<()> {
        let mut next = self.next as u64 + words;
        cpu::with_wide_vectors(
            #[inline(always)]
            || {
                while next > STATE_WORDS as u64 && task.check_cancelled().is_ok() {
                    self.twist();
                    next -= STATE_WORDS as u64;
                }
            },
        );
        self.next = next as usize;
        task.check_cancelled()
    }
}

impl Words for Mersenne {
    #[inline(always)]
    fn word(&mut self) -> u32 {
        if self.next == STATE_WORDS {
            self.refill();
        }
        let mut word = self.state[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }
}

/// PCG64 behind a `SeedSequence`: NumPy's `default_rng`.
pub struct Pcg {
    state: u128,
    increment: u128,
    high_word: Option<u32>,
}

impl Pcg {
    const MULTIPLIER: u128 = 0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645;

    pub fn new(seed: u64) -> Self {
        let fold = |word: u32| word ^ word >> 16;
        let hasher = |mut running: u32, multiplier: u32| {
            move |word: u32| {
                let word = word ^ running;
                running = running.wrapping_mul(multiplier);
                fold(word.wrapping_mul(running))
            }
        };
        let mut hash = hasher(0x43B0_D7E5, 0x931E_8875);
        let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
        for (from, to) in (0..4).flat_map(|from| (0..4).map(move |to| (from, to))).filter(|(from, to)| from != to) {
            let hashed = hash(pool[from]).wrapping_mul(0x4973_F715);
            pool[to] = fold(pool[to].wrapping_mul(0xCA01_F9DD).wrapping_sub(hashed));
        }
        let mut hash = hasher(0x8B51_F9DD, 0x58F3_8DED);
        let [start, stream] = [(); 2].map(|()| {
            let [a, b, c, d] = pool.map(|word| u128::from(hash(word)));
            b << 96 | a << 64 | d << 32 | c
        });
        let increment = stream << 1 | 1;
        let state = increment.wrapping_add(start).wrapping_mul(Self::MULTIPLIER).wrapping_add(increment);
        Self { state, increment, high_word: None }
    }
}

impl Words for Pcg {
    #[inline(always)]
    fn word(&mut self) -> u32 {
        self.high_word.take().unwrap_or_else(|| {
            self.state = self.state.wrapping_mul(Self::MULTIPLIER).wrapping_add(self.increment);
            let drawn = ((self.state >> 64) as u64 ^ self.state as u64).rotate_right((self.state >> 122) as u32);
            self.high_word = Some((drawn >> 32) as u32);
            drawn as u32
        })
    }
}

/// NumPy's `shuffle`, for fewer than 2^32 items.
pub fn numpy_shuffle<T>(items: &mut [T], words: &mut impl Words, task: &Task) -> Result<()> {
    const BLOCK: usize = 256;
    let (mut end, mut partners) = (items.len(), [0; BLOCK]);
    while end > 1 {
        task.check_cancelled()?;
        // A block is drawn before any of it is swapped, so that the swaps' cache misses overlap. A rejected draw is
        // overwritten, since a branch on it would be mispredicted every few items.
        let (count, mut accepted) = (BLOCK.min(end - 1), 0);
        while accepted < count {
            let last = (end - 1 - accepted) as u32;
            partners[accepted] = words.word() & u32::MAX >> last.leading_zeros();
            accepted += usize::from(partners[accepted] <= last);
        }
        (0..end).rev().zip(&partners[..count]).for_each(|(last, &partner)| items.swap(last, partner as usize));
        end -= count;
    }
    Ok(())
}

/// llm.c's `random_permutation`. It takes one word for each item but the first.
pub fn modulo_shuffle<T>(items: &mut [T], words: &mut impl Words) {
    (1..items.len()).rev().for_each(|last| items.swap(last, words.word() as usize % (last + 1)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shuffles_are_those_of_llmc_and_numpy() {
        let task = Task::default();
        let [mut modulo, mut legacy, mut modern] = [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]; 3];
        modulo_shuffle(&mut modulo, &mut Mersenne::new(42));
        numpy_shuffle(&mut legacy, &mut Mersenne::new(1234), &task).unwrap();
        numpy_shuffle(&mut modern, &mut Pcg::new(42), &task).unwrap();
        assert_eq!(modulo, [1, 3, 9, 7, 6, 0, 8, 4, 5, 2]);
        assert_eq!(legacy, [7, 2, 9, 1, 0, 8, 4, 5, 6, 3]);
        assert_eq!(modern, [5, 6, 0, 7, 3, 2, 4, 9, 1, 8]);
    }

    #[test]
    fn skipping_equals_drawing() {
        let (mut drawing, mut skipping) = (Mersenne::new(7), Mersenne::new(7));
        for words in [0, 1, 621, 0, 623, 624, 625, 5000] {
            (0..words).for_each(|_| _ = drawing.word());
            skipping.skip(words, &Task::default()).unwrap();
            assert_eq!(skipping.word(), drawing.word(), "after {words}");
        }
    }
}
