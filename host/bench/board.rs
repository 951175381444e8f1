//! A design through a board: the kernel's latency, apart from the line's.

use std::time::Instant;

use hopswitch_sim::Messages;
use serde::Serialize;

use crate::backend::Backend;
use crate::design::Design;
use crate::report::{Page, Plot};
use crate::{Error, Result};

/// Round trips are timed on this many requests, one at a time.
const ROUND_TRIPS: usize = 20;

/// What `hopswitch bench board` reports.
#[derive(Clone, Debug, Serialize)]
pub struct BoardFigures {
    /// The design's name.
    pub design: String,
    /// How many requests were streamed.
    pub requests: usize,
    /// The board's clock, if there is a board.
    pub clock_mhz: Option<f64>,
    /// The kernel's latency, from the cycle counter on the chip.
    pub median_cycles: u32,
    /// Its 99th percentile.
    pub p99_cycles: u32,
    /// Its worst.
    pub worst_cycles: u32,
    /// The median at the board's clock.
    pub median_ns: Option<f64>,
    /// The 99th percentile at the board's clock.
    pub p99_ns: Option<f64>,
    /// The worst at the board's clock.
    pub worst_ns: Option<f64>,
    /// The median time from sending a lone request to having its reply.
    pub round_trip_us: f64,
    /// Requests a second, with as many in flight as the board allows.
    pub per_second: f64,
    /// The bits of those requests, each second, with a start and a stop bit a byte.
    pub payload_mbaud: f64,
}

/// A measurement, and what it was made from.
pub struct BoardRun {
    /// The result.
    pub figures: BoardFigures,
    /// Each request's cycles, from the least to the most.
    pub cycles: Vec<u32>,
}

impl BoardRun {
    /// The figures, and a histogram of the kernel's latency.
    pub fn report(&self, command: &str) -> Page {
        let bars = self
            .cycles
            .chunk_by(|left, right| left == right)
            .map(|same| {
                let cycles = f64::from(same[0]);
                (cycles - 0.45, cycles + 0.45, same.len() as f64)
            });
        Page::new(&format!("{} through a board", self.figures.design))
            .code(command)
            .figure(&Plot::new("Latency on the chip", "cycles", "requests").bars("", bars))
            .record(&self.figures)
    }
}

/// Streams `count` of the design's sample requests through a back end that runs it, and
/// checks each reply against the golden model. Times are on the line's own clock.
pub fn bench_board(
    backend: &mut dyn Backend,
    design: &dyn Design,
    count: usize,
    seed: u64,
    on_reply: &mut dyn FnMut(),
) -> Result<BoardRun> {
    if count == 0 {
        return Err(Error::Input(
            "a benchmark needs at least one request".into(),
        ));
    }
    let mut golden = design.golden();
    golden.load(design.setup())?;
    let started = Instant::now();
    let mut timed = |requests: &Messages, on_cycles: &mut dyn FnMut(u32)| -> Result<f64> {
        let expected = golden.replies(requests)?;
        let mut expected = expected.iter();
        let now = |backend: &dyn Backend| backend.line_clock().unwrap_or_else(|| started.elapsed());
        let start = now(backend);
        backend.exchange(requests, &mut |reply| {
            if reply.after_reset {
                return Err(Error::Failed("the board was reset, or lost a frame, during the benchmark; run it again".into()));
            }
            if expected.next() != Some(reply.bytes) {
                return Err(Error::Failed("a reply differs from the golden model's; flash the board again, or build for a lower --clock".into()));
            }
            on_cycles(reply.cycles);
            Ok(())
        })?;
        Ok((now(backend) - start).as_secs_f64())
    };

    // These also load a model, which would otherwise count against the rate.
    let lone = design.sample_requests(ROUND_TRIPS.min(count), seed);
    let round_trips = lone
        .iter()
        .map(|request| timed(&[request].into_iter().collect(), &mut |_| ()));
    let mut round_trips = round_trips.collect::<Result<Vec<_>>>()?;
    round_trips.sort_by(f64::total_cmp);

    let requests = design.sample_requests(count, seed);
    let mut cycles = Vec::with_capacity(count);
    let seconds = timed(&requests, &mut |taken| {
        cycles.push(taken);
        on_reply();
    })?;
    cycles.sort_unstable();

    let clock_mhz = backend.clock_hz().map(|hz| f64::from(hz) / 1e6);
    let [median_cycles, p99_cycles, worst_cycles] =
        [50, 99, 100].map(|percent| percentile(&cycles, percent));
    let nanoseconds = |cycles: u32| clock_mhz.map(|mhz| f64::from(cycles) * 1e3 / mhz);
    let payload_bits = requests.iter().map(<[u8]>::len).sum::<usize>() as f64
        * f64::from(hopswitch_hdl::link::wire::BITS_PER_BYTE);
    let figures = BoardFigures {
        design: design.name(),
        requests: count,
        clock_mhz,
        median_cycles,
        p99_cycles,
        worst_cycles,
        median_ns: nanoseconds(median_cycles),
        p99_ns: nanoseconds(p99_cycles),
        worst_ns: nanoseconds(worst_cycles),
        round_trip_us: percentile(&round_trips, 50) * 1e6,
        per_second: count as f64 / seconds,
        payload_mbaud: payload_bits / seconds / 1e6,
    };
    Ok(BoardRun { figures, cycles })
}

/// The least of the `sorted` values that `percent` of them do not exceed.
fn percentile<T: Copy>(sorted: &[T], percent: usize) -> T {
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let values: Vec<_> = (1..=200).collect();
        assert_eq!(
            [50, 99, 100].map(|percent| percentile(&values, percent)),
            [100, 198, 200]
        );
        assert_eq!(percentile(&[7], 50), 7);
    }
}
