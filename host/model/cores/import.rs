//! Networks and maps from other tools, and what their files leave unsaid.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use ndarray::Array2;

use crate::files::onnx::Graph;
use crate::files::table::{Table, TableOptions};
use crate::learn::dataset::MissingValues;
use crate::learn::mlp::{Head, ImportedMlp};
use crate::learn::som::{Metric, Som};
use crate::model::{ColumnChoice, Kind, Model, Output};
use crate::{Error, Result};

/// What an imported model's file may not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Amendments {
    /// Typical rows, which set the input range of a network that has no scaler, or of a map
    #[arg(long, value_name = "DATA")]
    pub calibrate: Option<PathBuf>,
    /// The distance of a map [default: the model's own; euclidean for a table of weights]
    #[arg(long, value_enum)]
    pub metric: Option<Metric>,
}

impl Model {
    /// Applies `amendments`. `choice` finds the features among the calibration table's columns.
    ///
    /// # Errors
    /// If they do not suit this kind of model, or the table cannot be read.
    pub fn amend(&mut self, amendments: &Amendments, choice: &ColumnChoice) -> Result<()> {
        match (&mut self.kind, amendments.metric) {
            (_, None) => {}
            (Kind::Som(som), Some(metric)) => som.metric = metric,
            _ => return Err(Error::Input("--metric is for maps".into())),
        }
        amendments
            .calibrate
            .as_ref()
            .map_or(Ok(()), |path| self.calibrate(path, choice))
    }

    fn calibrate(&mut self, path: &Path, choice: &ColumnChoice) -> Result<()> {
        let options = TableOptions {
            wanted: self.input_names().unwrap_or_default().into(),
            ..Default::default()
        };
        let mut table = Table::open(path, &options)?;
        let columns = self.columns(&table, choice)?;
        let (mut rows, mut buffer) = (
            Array2::zeros((0, self.kind.estimator().features())),
            Vec::new(),
        );
        for row in read_rows(&mut table, &columns)?.outer_iter() {
            rows.push_row(self.features(&row.to_vec(), &mut buffer)?.into())
                .expect("the widths agree");
        }
        let scaler = match &mut self.kind {
            Kind::Grnn(grnn) => &mut grnn.scaler,
            Kind::Som(som) => &mut som.scaler,
            Kind::Mlp(mlp) => &mut mlp.scaler,
            Kind::Trees(_) => {
                return Err(Error::Input(
                    "tree models take any value, and need no --calibrate".into(),
                ));
            }
        };
        scaler
            .calibrate(rows.view())
            .map_err(|error| Error::in_file(path, error))
    }
}

/// The network in an ONNX graph.
pub(in crate::model) fn onnx(graph: &Graph) -> Result<Model> {
    let ImportedMlp { mlp, labels } = ImportedMlp::read(graph)?;
    let output = match mlp.head {
        Head::Values => Output::unnamed_values(mlp.outputs()),
        Head::Logistic | Head::Softmax => Output::Classes(labels),
    };
    Ok(Model::unnamed(output, Kind::Mlp(mlp)))
}

/// The map in a table of weights, one unit a row; `None` if the text is no table of numbers at all.
pub(in crate::model) fn map_weights(text: &str) -> Option<Result<Model>> {
    let open = || {
        Table::from_reader(
            "the map's weights",
            Cursor::new(text.as_bytes().to_vec()),
            &TableOptions::default(),
        )
    };
    let mut table = open().ok()?;
    let numbered = if table.has_header() {
        None
    } else {
        first_numbered_column(open().ok()?)
    };
    if numbered.is_some() {
        table.next_row().ok()?;
    }
    // A column without a name is the row index that pandas and R write.
    let columns: Vec<usize> = (numbered.unwrap_or(0)..table.columns().len())
        .filter(|&column| !table.columns()[column].is_empty())
        .collect();
    let mut again = open().ok()?;
    let first = again.next_row().ok()??;
    columns
        .iter()
        .find(|&&column| first.number(column).is_ok_and(f64::is_finite))?;
    let names: Vec<String> = columns
        .iter()
        .map(|&column| table.columns()[column].clone())
        .collect();
    let are_positions = names
        .iter()
        .enumerate()
        .all(|(position, name)| *name == position.to_string());
    let feature_names = (table.has_header() && !are_positions).then_some(names);
    let som = read_rows(&mut table, &columns).and_then(Som::from_weights);
    Some(som.map(|som| Model {
        feature_names,
        ..Model::unnamed(Output::Unit, Kind::Som(som))
    }))
}

/// Where the weights start, if a table has the header `0,1,2,…` that pandas writes above unnamed
/// columns. A unit could have those weights, but would be written as the next one is, with a
/// decimal point, and never behind an empty cell.
fn first_numbered_column(mut table: Table) -> Option<usize> {
    let width = table.columns().len();
    let header = table.next_row().ok()??;
    let first = usize::from(header.text(0).is_empty());
    let counts_up =
        (first..width).all(|column| header.text(column) == (column - first).to_string());
    let next = table.next_row().ok()??;
    let has_points = (0..width).all(|column| next.text(column).parse::<i64>().is_err());
    (counts_up && (first == 1 || has_points)).then_some(first)
}

fn read_rows(table: &mut Table, columns: &[usize]) -> Result<Array2<f64>> {
    let mut values = Vec::new();
    while let Some(row) = table.next_row()? {
        for &column in columns {
            values.push(MissingValues::Refused.read(&row, column)?);
        }
    }
    Ok(
        Array2::from_shape_vec((values.len() / columns.len(), columns.len()), values)
            .expect("rows are whole"),
    )
}
