//! A hash table of what each pair of ids merges into. A lookup reads one cache line, which can be prefetched, and
//! seldom branches. The table has a region for each magnitude of id: low ids are the common ones, so most lookups stay
//! in the small regions.

use bytemuck::{Pod, Zeroable};

use base::cpu;

/// Ranks stay below this, so that a lane can pack a rank and a position into 32 bits.
pub const MAX_RANKS: u32 = (1 << 26) - 1;
const WAYS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Merge {
    pub rank: u32,
    pub id: u32,
}

/// The result for a pair that does not merge.
pub const NO_MERGE: Merge = Merge { rank: u32::MAX, id: u32::MAX };

/// Keys and merges are stored inverted, so that zeroed memory is an empty table and zero is [`NO_MERGE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PairBucket {
    keys: [u64; WAYS],
    merges: [u64; WAYS],
}

/// The first bucket and the number of buckets, by the leading zeros of a pair's ids.
type Regions = [(u32, u32); 32];

pub struct Pairs {
    table: cpu::Table<PairBucket>,
    regions: Box<Regions>,
}

/// The table, borrowed once for many lookups.
#[derive(Clone, Copy)]
pub struct PairLookup<'a> {
    buckets: &'a [PairBucket],
    regions: &'a Regions,
}

#[inline(always)]
fn region_of(left: u32, right: u32) -> usize {
    (left | right | 1).leading_zeros() as usize
}

/// The key, and the first bucket that may hold it.
#[inline(always)]
fn locate(left: u32, right: u32, regions: &Regions) -> (u64, usize) {
    let key = !(u64::from(left) << 32 | u64::from(right));
    let (hash, (first, count)) =
        ((key ^ key >> 21).wrapping_mul(0x9E37_79B9_7F4A_7C15), regions[region_of(left, right)]);
    (key, first as usize + (((hash >> 32) * u64::from(count)) >> 32) as usize)
}

impl Pairs {
    /// If a pair has two merges, the later one wins.
    pub fn of(pairs: &[(u32, u32, Merge)]) -> Self {
        let (mut counts, mut total) = ([0; 32], 0);
        pairs.iter().for_each(|&(left, right, _)| counts[region_of(left, right)] += 1);
        // At this load one bucket in fifteen is full, which makes a lookup probe the next.
        let regions = counts.map(|count: u32| count * 2 / 3 + 1).map(|size| {
            total += size;
            (total - size, size)
        });
        let mut table = cpu::Table::zeroed(total as usize);
        let buckets: &mut [PairBucket] = &mut table;
        for batch in pairs.chunks(32) {
            batch.iter().for_each(|&(left, right, _)| PairLookup { buckets, regions: &regions }.prefetch(left, right));
            for &(left, right, Merge { rank, id }) in batch {
                let (key, first) = locate(left, right, &regions);
                let way_in = |at: usize| Some((at, buckets[at].keys.iter().position(|&it| it == key || it == 0)?));
                let (at, way) = (first..buckets.len()).chain(0..first).find_map(way_in).expect("there is room");
                (buckets[at].keys[way], buckets[at].merges[way]) = (key, !(u64::from(rank) << 32 | u64::from(id)));
            }
        }
        Self { table, regions: regions.into() }
    }

    pub fn lookup(&self) -> PairLookup<'_> {
        PairLookup { buckets: &self.table, regions: &self.regions }
    }
}

impl PairLookup<'_> {
    #[inline(always)]
    pub fn prefetch(self, left: u32, right: u32) {
        cpu::prefetch(&self.buckets[locate(left, right, self.regions).1]);
    }

    #[inline(always)]
    pub fn get(self, left: u32, right: u32) -> Merge {
        let (key, mut at) = locate(left, right, self.regions);
        loop {
            let PairBucket { keys, merges } = &self.buckets[at];
            let found =
                (0..WAYS).fold(0, |found, way| found | merges[way] & u64::from(keys[way] == key).wrapping_neg());
            // One branch covers both a hit and a miss: which it is cannot be predicted, but a full bucket is rare.
            if std::hint::select_unpredictable(found == 0, keys[WAYS - 1], 0) == 0 {
                return Merge { rank: (!found >> 32) as u32, id: !found as u32 };
            }
            at = (at + 1) % self.buckets.len();
        }
    }
}
