//! The request side that the GRNN, SOM and MLP kernels share.
//!
//! A beat is a command byte and one 16-bit value a lane. A message is either a row, spread over
//! as many beats as it needs, or a run of beats that load the model. A load is answered with zeros.

use rust_hdl::prelude::*;

use super::many;
use super::stream::StreamIn;
use crate::{Field, ParameterError};

/// The longest load message, in bytes.
const LONGEST_LOAD: usize = 240;

/// The most values in a beat.
pub const MOST_LANES: usize = 32;

/// The most words in a bank.
pub const MOST_WORDS: usize = 1 << 16;

/// Checks the depth of a kernel's banks.
///
/// # Errors
/// Unless it is a power of two that an address can reach.
pub fn check_depth(depth: usize) -> Result<(), ParameterError> {
    if !ParameterError::check("the memory's depth", depth, 8..=MOST_WORDS)?.is_power_of_two() {
        return Err(ParameterError(format!(
            "the memory's depth must be a power of two, not {depth}"
        )));
    }
    Ok(())
}

/// What a beat asks for. Bits 1:0 of its first byte are the action, bits 7:2 the register or bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// The values are the next features of a row.
    Row,
    /// The first value becomes the write address.
    Seek,
    /// The first value goes to a register.
    Set(u8),
    /// The values go to a memory bank at the write address, which then advances.
    Write(u8),
}

impl Command {
    /// The beat's first byte.
    pub fn byte(self) -> u8 {
        match self {
            Self::Row => 0,
            Self::Seek => 1,
            Self::Set(register) => register << 2 | 2,
            Self::Write(bank) => bank << 2 | 3,
        }
    }

    /// The command that a beat's first byte stands for.
    pub fn from_byte(byte: u8) -> Self {
        [
            Self::Row,
            Self::Seek,
            Self::Set(byte >> 2),
            Self::Write(byte >> 2),
        ][usize::from(byte & 3)]
    }
}

/// Writes the messages of a kernel whose beats have so many lanes.
#[derive(Clone, Copy, Debug)]
pub struct Beats {
    /// Values in a beat.
    pub lanes: usize,
}

impl Beats {
    /// Bytes in a beat.
    pub fn bytes(self) -> usize {
        1 + 2 * self.lanes
    }

    /// The fields of a beat, whose values mean `meaning` in a row.
    pub fn fields(self, meaning: &str) -> Vec<Field> {
        let command = "Bits 1:0: 0 row, 1 set the write address, 2 set a register, 3 write a bank and advance. \
                       Bits 7:2: the register or bank.";
        vec![
            Field::new("command", 1, 8, command),
            Field::new("value", self.lanes, 16, meaning),
        ]
    }

    /// Bytes in the longest message, if rows have up to `features` values.
    pub fn longest_request(self, features: usize) -> usize {
        features
            .div_ceil(self.lanes)
            .max(LONGEST_LOAD / self.bytes())
            * self.bytes()
    }

    /// Appends a row to `message`.
    pub fn row(self, values: &[u16], message: &mut Vec<u8>) {
        values
            .chunks(self.lanes)
            .for_each(|values| self.beat(Command::Row, values, message));
    }

    /// The message that sets registers 0, 1, … to `values`.
    pub fn set(self, values: &[u16]) -> Vec<u8> {
        let mut message = Vec::new();
        for (register, &value) in (0..).zip(values) {
            self.beat(Command::Set(register), &[value], &mut message);
        }
        message
    }

    /// The messages that fill a bank from address 0. Each names its address, so it can be repeated.
    pub fn fill(self, bank: usize, words: &[Vec<u16>]) -> Vec<Vec<u8>> {
        let words_each = LONGEST_LOAD / self.bytes() - 1;
        let message = |(index, words): (usize, &[Vec<u16>])| {
            let mut message = Vec::new();
            self.beat(Command::Seek, &[(index * words_each) as u16], &mut message);
            words
                .iter()
                .for_each(|word| self.beat(Command::Write(bank as u8), word, &mut message));
            message
        };
        words.chunks(words_each).enumerate().map(message).collect()
    }

    fn beat(self, command: Command, values: &[u16], message: &mut Vec<u8>) {
        let end = message.len() + self.bytes();
        message.push(command.byte());
        message.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        message.resize(end, 0);
    }
}

/// The beat that an [`Intake`] took last, apart from its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub(crate) struct Held {
    /// It ends its message.
    pub last: Bit,
    /// It belongs to a row.
    pub is_row: Bit,
    /// Register `target` is to take its first value now.
    pub set: Bit,
    /// Bank `target` is to take its values now, at `address`.
    pub write: Bit,
    /// The register or bank.
    pub target: Bits<6>,
    /// The write address.
    pub address: Bits<16>,
}

/// Takes beats, carries out the addressing of loads, and keeps the reply's handshake.
///
/// After a row's beat it takes no other until told to `proceed`, or until the reply has gone.
#[derive(LogicBlock, Default)]
pub(crate) struct Intake {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The kernel's reset.
    pub reset: Signal<In, Bit>,
    /// The kernel's request stream.
    pub request: StreamIn,
    /// A row's beat is being taken in this very cycle.
    pub takes_row: Signal<Out, Bit>,
    /// The values of the beat taken last.
    pub values: Vec<Signal<Out, Bits<16>>>,
    /// What else is known of that beat.
    pub beat: Signal<Out, Held>,
    /// The held beat is not needed after the next cycle. It means nothing for a row's last beat.
    pub proceed: Signal<In, Bit>,
    /// A reply beat is ready from the next cycle on.
    pub answer: Signal<In, Bit>,
    /// The reply stream's `valid`.
    pub reply_valid: Signal<Out, Bit>,
    /// The reply stream's `ready`.
    pub reply_ready: Signal<In, Bit>,
    /// The reply stream's `last`.
    pub reply_last: Signal<In, Bit>,
    takes: Signal<Local, Bit>,
    offers_row: Signal<Local, Bit>,
    held: Vec<DFF<Bits<16>>>,
    command: DFF<Bits<8>>,
    held_last: DFF<Bit>,
    fresh: DFF<Bit>,
    busy: DFF<Bit>,
    replying: DFF<Bit>,
    next_address: DFF<Bits<16>>,
}

impl Intake {
    /// For beats of `lanes` values.
    pub fn new(lanes: usize) -> Self {
        Self {
            request: StreamIn::new(Beats { lanes }.bytes()),
            values: many(lanes),
            held: many(lanes),
            ..Self::default()
        }
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            command,
            held_last,
            fresh,
            busy,
            replying,
            next_address
        );
        self.request.ready.next = !self.busy.q.val();
        self.takes.next = self.request.valid.val() & !self.busy.q.val();
        self.offers_row.next = self.request.data[0].val().get_bits::<2>(0) == 0;
        self.takes_row.next = self.takes.val() & self.offers_row.val();
        self.fresh.d.next = self.takes.val();
        if !self.busy.q.val() {
            self.command.d.next = self.request.data[0].val();
            self.held_last.d.next = self.request.last.val();
        }
        for lane in 0..self.held.len() {
            self.held[lane].clock.next = self.clock.val();
            self.held[lane].d.next = self.held[lane].q.val();
            if !self.busy.q.val() {
                self.held[lane].d.next = (self.request.data[2 * lane + 2]
                    .val()
                    .index()
                    .to_bits::<16>()
                    << 8)
                    | self.request.data[2 * lane + 1]
                        .val()
                        .index()
                        .to_bits::<16>();
            }
            self.values[lane].next = self.held[lane].q.val();
        }
        self.beat.next.last = self.held_last.q.val();
        self.beat.next.is_row = self.command.q.val().get_bits::<2>(0) == 0;

        self.beat.next.set = self.fresh.q.val() & (self.command.q.val().get_bits::<2>(0) == 2);
        self.beat.next.write = self.fresh.q.val() & (self.command.q.val().get_bits::<2>(0) == 3);
        self.beat.next.target = self.command.q.val().get_bits::<6>(2);
        self.beat.next.address = self.next_address.q.val();
        if self.fresh.q.val() & self.command.q.val().get_bit(0) {
            self.next_address.d.next = self.held[0].q.val();
            if self.command.q.val().get_bit(1) {
                self.next_address.d.next = self.next_address.q.val() + 1;
            }
        }

        self.reply_valid.next = self.replying.q.val();
        self.replying.d.next = (self.replying.q.val() & !self.reply_ready.val())
            | (self.takes.val() & !self.offers_row.val() & self.request.last.val())
            | self.answer.val();
        if self.busy.q.val() {
            self.busy.d.next = !((self.proceed.val() & !self.held_last.q.val())
                | (self.replying.q.val() & self.reply_ready.val() & self.reply_last.val()));
        } else {
            self.busy.d.next =
                self.request.valid.val() & (self.offers_row.val() | self.request.last.val());
        }
        if self.reset.val() {
            self.fresh.d.next = false;
            self.busy.d.next = false;
            self.replying.d.next = false;
        }
    }
}
