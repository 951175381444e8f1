//! The one stream convention, which is AXI4-Stream's.
//!
//! A beat moves on a rising clock edge at which `valid` and `ready` are both high. A
//! sender never waits for `ready` before it raises `valid`, and then holds the beat
//! still until it moves. `last` marks the final beat of a message.

use rust_hdl::prelude::*;

use super::{many, port_group};
use crate::circuit::Bus;

/// A stream of byte lanes. `Forward` is the direction of the data.
pub struct Stream<Forward: Direction, Backward: Direction> {
    /// The beat. A value wider than a byte is little-endian over several lanes.
    pub data: Vec<Signal<Forward, Bits<8>>>,
    /// The sender offers a beat.
    pub valid: Signal<Forward, Bit>,
    /// The beat ends its message.
    pub last: Signal<Forward, Bit>,
    /// The receiver takes the beat.
    pub ready: Signal<Backward, Bit>,
}

/// The receiving end of a stream.
pub type StreamIn = Stream<In, Out>;
/// The sending end of a stream.
pub type StreamOut = Stream<Out, In>;

port_group!(StreamIn: data, valid, last, ready);
port_group!(StreamOut: data, valid, last, ready);

impl<Forward: Direction, Backward: Direction> Default for Stream<Forward, Backward> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<Forward: Direction, Backward: Direction> Stream<Forward, Backward> {
    /// A stream of `lanes` bytes a beat.
    pub fn new(lanes: usize) -> Self {
        Self {
            data: many(lanes),
            valid: Signal::default(),
            last: Signal::default(),
            ready: Signal::default(),
        }
    }

    /// The stream under its AXI4-Stream names, such as `s_axis_tdata` for `s_axis`.
    pub fn buses(&mut self, prefix: &str) -> [Bus<'_>; 4] {
        [
            Bus::lanes(format!("{prefix}_tdata"), &mut self.data),
            Bus::one(format!("{prefix}_tvalid"), &mut self.valid),
            Bus::one(format!("{prefix}_tlast"), &mut self.last),
            Bus::one(format!("{prefix}_tready"), &mut self.ready),
        ]
    }
}
