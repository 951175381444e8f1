use super::*;

fn open(bytes: impl Into<Vec<u8>>) -> Result<Table> {
    Table::from_reader(
        "t.csv",
        std::io::Cursor::new(bytes.into()),
        &TableOptions::default(),
    )
}

/// The columns `hops` and `mean_delay` of each row, with -1 for a missing value.
fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<[f64; 2]>> {
    let mut table = open(bytes)?;
    let columns = table.select(&["hops", "mean_delay"])?;
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        let values = [row.number(columns[0])?, row.number(columns[1])?];
        rows.push(values.map(|value| if value.is_nan() { -1.0 } else { value }));
    }
    Ok(rows)
}

fn error(text: &str) -> String {
    read(text).unwrap_err().to_string()
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    let clean = "hops,mean_delay\n2,0.25\n3,\n4,1250.5\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let expected = [[2.0, 0.25], [3.0, -1.0], [4.0, 1250.5]];
    assert_eq!(read(utf16).unwrap(), expected);
    for text in [
        clean,
        "# mean_delay,hops\n0.25,2\nnan,3\n1250.5,4\n",
        "hops,mean_delay\n2,0.25\n3,\n4,1250.5\n,\n,\nSum,1250.75\n",
        "\u{feff}hops,mean_delay\r\n2,0.25\r\n\r\n3,NA\r\n4,\"1,250.5\"",
        "hops,mean_delay\r2,0.25\r3,\r4,1250.5\r",
        "Mean Delay ;HOPS\n0,25;2\n;3\n1.250,5;4\n;\n;\n",
        "hops\tnote\tmean_delay\n2\ta, b\t0.25\n3\t\tnan\n4\tc, d\t1250.5\n",
        "hops  mean_delay\n   2  0.25\n   3  nan\n   4  1250.5\n",
        "Survey,\n,\nhops,mean_delay\n-,ms\n2,0.25\n3,\n4,1250.5\nTotal,1250.75\n,\n",
        "sep=,\n# Exported: today, at noon\nhops,mean_delay,\n2,0.25,\n  \n3,,\n4,1250.5,\n",
        "```csv\n\"hops\", mean_delay\n2, 0.25\n3, \n4, 1250.5\n```\n",
        "Rows,3,\nname,hops,mean_delay\n\"a\nb\",2,0.25\ntotal,3,\nc,4,1250.5\n",
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn empty_cells_among_the_data_are_a_row_of_missing_values() {
    let rows = read("hops,mean_delay\n1,2\n,\n,\n3,4\n,\n").unwrap();
    assert_eq!(rows, [[1.0, 2.0], [-1.0; 2], [-1.0; 2], [3.0, 4.0]]);
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    for text in [
        "5,6,7\n1,2,3\n",
        "5,x,7\n1,2,3\n",
        "A title\n5,6,7\n1,2,3\n",
    ] {
        let mut table = open(text).unwrap();
        assert!(!table.has_header(), "{text:?}");
        assert_eq!(table.next_row().unwrap().unwrap().number(0).unwrap(), 5.0);
    }
    assert!(open("src,0,1,2\n0,,5,6\n1,5,,7\n").unwrap().has_header());
}

#[test]
fn errors_name_the_place_and_the_cause() {
    assert!(error("hops,mean_delay\r\n1,2\r\n\r\n3,fast").contains("line 4, column mean_delay"));
    assert!(error("a,b\n1,2\n").contains("no column hops, mean_delay"));
    assert!(error("hops,hops,mean_delay\n1,2,3\n").contains("columns 1 and 2"));
    assert!(error("hops,mean_delay\n1,2\n3\n").contains("line 3: 1 cells"));
    assert!(error("hops,mean_delay\n1,2\n1,2\n3,4,5\n").contains("line 4: 3 cells"));
    assert!(error("hops;mean_delay\n1;1,234\n").contains("--decimal"));
    assert!(error("hops,mean_delay,note\n1,2,\"a\n3,4,b\n").contains("line 2: a quote"));
    assert!(error(&format!("hops,mean_delay\n1,{}", "9".repeat(5 << 20))).contains("longer"));
    assert!(error("\n").contains("is empty"));
}

#[test]
fn a_row_of_too_many_cells_is_refused() {
    let message = error(&format!("hops,mean_delay\n{}", "1,".repeat(1 << 17)));
    assert!(
        message.contains("line 2: a row of more than 131072 cells"),
        "{message}"
    );
}
