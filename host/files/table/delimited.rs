//! Tables in text: cells between commas, semicolons, tabs, bars or spaces.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use super::{Record, Source};
use crate::{Error, Result};

/// The longest row, in bytes.
const MAX_ROW_BYTES: u64 = 4 << 20;
/// Twice the most features of a model.
const MAX_CELLS: usize = 1 << 17;
/// How much of the file is looked at to choose the separator.
const HEAD_BYTES: u64 = 128 << 10;

/// Records from delimited text.
pub(super) struct Delimited {
    name: String,
    reader: csv::Reader<Metered>,
    dialect: Dialect,
    has_started: bool,
    opening_comment: Option<Record>,
}

/// Limits how much one row may read, and notes when the text ends.
struct Metered {
    text: Box<dyn Read + Send>,
    allowance: u64,
    /// Every line is ended, so only an open quote runs into the end of the text.
    ran_out: bool,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.by_ref().take(self.allowance).read(buffer)?;
        self.allowance -= count as u64;
        self.ran_out = count == 0;
        Ok(count)
    }
}

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    line_end: u8,
}

impl Dialect {
    /// The separator is the one that splits the most lines alike. A comma loses ties, since it
    /// may be a decimal mark.
    fn detect(head: &[u8]) -> Self {
        let line_end = if head.contains(&b'\n') || !head.contains(&b'\r') {
            b'\n'
        } else {
            b'\r'
        };
        let agreeing_lines = |separator: u8| {
            let dialect = Self {
                separator,
                line_end,
            };
            let mut widths = BTreeMap::<usize, usize>::new();
            for mut cells in dialect.reader(head).into_byte_records().flatten().take(200) {
                if dialect.tidy(&mut cells) {
                    *widths.entry(cells.len()).or_default() += 1;
                }
            }
            let unsplit = widths.remove(&1).unwrap_or(0);
            let agreeing = widths.into_values().max().unwrap_or(0);
            // Spaces also stand between the words of a name, so they must split most lines.
            if separator == b' ' && agreeing <= unsplit {
                0
            } else {
                agreeing
            }
        };
        let best = b"\t;|,"
            .iter()
            .min_by_key(|&&mark| Reverse(agreeing_lines(mark)));
        let separator = match best {
            Some(&mark) if 2 * agreeing_lines(mark) > agreeing_lines(b' ') => mark,
            _ if agreeing_lines(b' ') > 0 => b' ',
            _ => b',',
        };
        Self {
            separator,
            line_end,
        }
    }

    fn reader<R: Read>(self, text: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator)
            .terminator(csv::Terminator::Any(self.line_end))
            .buffer_capacity(64 << 10)
            .from_reader(text)
    }

    /// Joins runs of separating spaces. Returns false for a line that is no row of the table.
    fn tidy(self, cells: &mut csv::ByteRecord) -> bool {
        if self.separator == b' ' {
            *cells = cells
                .iter()
                .filter(|cell| !cell.trim_ascii().is_empty())
                .collect();
        }
        let first = cells.get(0).unwrap_or_default().trim_ascii();
        match first {
            [] => cells.len() > 1,
            // `#` alone heads a column of row numbers, and `#N/A` is a spreadsheet's value.
            b"#" => cells.len() > 1 && self.separator != b' ',
            [b'#', b' ' | b'#', ..] => false,
            [b'#', ..] => cells.len() > 1 || first.eq_ignore_ascii_case(b"#n/a"),
            _ => !first.starts_with(b"```") && !first.starts_with(b"sep="),
        }
    }
}

impl Delimited {
    pub fn open(name: &str, bytes: impl Read + Send + 'static) -> Result<Self> {
        let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut head = Vec::new();
        let peeked = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head);
        peeked.map_err(Error::reading(name))?;
        if head.iter().take(16).any(|&byte| byte == 0) || head.starts_with(b"\x1f\x8b") {
            return Err(Error::Input(format!(
                "{name} is not a table; save it as CSV, TSV or xlsx"
            )));
        }
        let dialect = Dialect::detect(&head);
        // With a line end after the last row, every row's number can be read off the same way.
        let whole = Cursor::new(head)
            .chain(text)
            .chain(Cursor::new([dialect.line_end]));
        let reader = dialect.reader(Metered {
            text: Box::new(whole),
            allowance: 0,
            ran_out: false,
        });
        Ok(Self {
            name: name.to_owned(),
            reader,
            dialect,
            has_started: false,
            opening_comment: None,
        })
    }
}

fn uncommented(record: &Record) -> Option<Record> {
    let first = record.cell(0).strip_prefix(b"#")?;
    let cells = Some(first)
        .filter(|first| !first.is_empty())
        .into_iter()
        .chain(record.cells.iter().skip(1));
    Some(Record {
        line: 0,
        cells: cells.collect(),
    })
}

impl Source for Delimited {
    fn opening_comment(&mut self) -> Option<Record> {
        self.opening_comment.take()
    }

    fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let start = self.reader.position().line();
            self.reader.get_mut().allowance = MAX_ROW_BYTES;
            let read = self.reader.read_byte_record(&mut record.cells);
            let more = read.map_err(|cause| Error::reading(&self.name)(cause.into()))?;
            let problem = if self.reader.get_ref().allowance == 0 {
                format!(
                    "a row longer than {} MB; is a quote left open?",
                    MAX_ROW_BYTES >> 20
                )
            } else if !more {
                return Ok(false);
            } else if self.reader.get_ref().ran_out {
                "a quote is never closed".to_owned()
            } else if !self.dialect.tidy(&mut record.cells) {
                if !self.has_started {
                    self.opening_comment = uncommented(record);
                }
                continue;
            } else if record.cells.len() > MAX_CELLS {
                format!(
                    "a row of more than {MAX_CELLS} cells; put each sample on a line of its own"
                )
            } else {
                record.line = match self.dialect.line_end {
                    b'\n' => self.reader.position().line() - 1,
                    _ => self.reader.position().record(),
                };
                self.has_started = true;
                return Ok(true);
            };
            return Err(Error::Input(format!(
                "{}, line {start}: {problem}",
                self.name
            )));
        }
    }
}
