//! A comparison with a constant.

use rust_hdl::prelude::*;

use super::Channel;
use crate::common::Fixed;
use crate::trees::{Test, mask};

/// One [`Test`], as a chain of gates: against a constant, that is smaller than a carry chain.
#[derive(LogicBlock, Default)]
pub(super) struct Comparator {
    pub value: Signal<In, Bits<32>>,
    pub holds: Signal<Out, Bit>,
    rank: Signal<Local, Bits<32>>,
    above: Signal<Local, Bit>,
    live: Fixed<Bits<32>>,
    sign: Fixed<Bits<32>>,
    threshold: Fixed<Bits<32>>,
    missing_high: Fixed<Bit>,
    _bits: usize,
}

impl Comparator {
    pub fn new(test: &Test, channel: &Channel) -> Self {
        Self {
            live: Fixed::new(mask(channel.bits).into()),
            sign: Fixed::new((u64::from(channel.signed) << (channel.bits - 1)).into()),
            threshold: Fixed::new(u64::from(test.threshold).into()),
            missing_high: Fixed::new(test.missing_high),
            _bits: channel.bits,
            ..Self::default()
        }
    }
}

impl Logic for Comparator {
    #[hdl_gen]
    fn update(&mut self) {
        self.rank.next = (self.value.val() & self.live.val()) ^ self.sign.val();
        self.above.next = false;
        for bit in 0..self._bits {
            self.above.next = (self.above.val() & self.rank.val().get_bit(bit))
                | ((self.above.val() | self.rank.val().get_bit(bit))
                    & !self.threshold.val().get_bit(bit));
        }
        self.holds.next = self.above.val() | (self.missing_high.val() & !self.rank.val().any());
    }
}
