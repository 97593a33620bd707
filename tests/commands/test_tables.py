"""Replay tables as other programs write them, and CSV as spreadsheets open it."""

import csv
import io
import json
import unittest
import zipfile

from bed import Bed

ROWS = [(32, 1.5), (64, None), (128, 1.25)]
GRID = [(block, tile, 10 + block / 64 - tile * 0.7) for block in (32, 64, 128) for tile in (1, 2, 4)]


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


def grid_with(name, cell):
    rows = (f"{block},{tile},{cell(i, time)},{time}" for i, (block, tile, time) in enumerate(GRID))
    return lines(f"block,tile,{name},time_ms", *rows)


class Replay(Bed):
    def replay(self, table, *more, status=0):
        (self.folder / "t.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        return self.rigfit("tune", "--replay", "t.csv", "--json", *more, status=status)

    def winner(self, table, *more):
        return json.loads(self.replay(table, *more).stdout)["best"]["config"]

    def refusal(self, table, *more):
        return self.replay(table, *more, status=2).stderr

    def test_a_row_that_is_marked_as_failed_cannot_win(self):
        for name, good, bad in (("status", "ok", "failed"), ("correct", "True", "False"), ("passed", 1, 0)):
            table = lines(f"block,{name},temp_c,time_ms", f"32,{good},61,2", f"64,{bad},58,0.1", f"128,{good},70,1")
            self.assertEqual(self.winner(table), {"block": 128})

    def test_repeats_are_no_parameter(self):
        self.assertIn("keep one row for each", self.refusal(lines("rep,block,time_ms", "1,32,2", "2,32,1", "1,64,3")))

    def test_data_frames_give_the_rows_that_they_hold(self):
        numpy = [f"{block:.18e} {time or float('nan'):.18e}" for block, time in ROWS]
        tables = {
            "to_csv": ",block,time_ms\n0,32,1.5\n1,64,\n2,128,1.25\n",
            "to_csv twice": ",Unnamed: 0,block,time_ms\n0,7,32,1.5\n1,3,64,inf\n2,9,128,1.25\n",
            "reset_index": "index,block,time_ms\n5,32,1.5\n0,64,NaN\n2,128,1.25\n",
            "to_string": "   block  time_ms\n0     32     1.50\n1     64      NaN\n2    128     1.25",
            "write.csv": '"","block","time_ms"\n"1",32,1.5\n"2",64,NA\n"3",128,1.25\n',
            "write.csv twice": '"","X","block","time_ms"\n"1",1,32,1.5\n"2",2,64,Inf\n"3",3,128,1.25\n',
            "write.csv2": '"";"block";"time_ms"\n"1";32;1,5\n"2";64;NA\n"3";128;1,25\n',
            "write.table": '"block" "time_ms"\n"4" 32 1.5\n"7" 64 NA\n"9" 128 1.25\n',
            "write.table unquoted": "block\ttime_ms\n1\t32\t1.5\n2\t64\tNA\n3\t128\t1.25\n",
            "savetxt": lines("# Sweep by time_ms", "# block time_ms", *numpy, "# the end"),
            "savetxt with commas": lines("# block,time_ms", *(row.replace(" ", ",") for row in numpy)),
            "savetxt with commas in the header": lines("# block, time_ms", *numpy),
            "Excel": "sep=;\r\nblock;time_ms\r\n32;1,5\r\n64;#N/A\r\n128;1,25\r\n",
            "other results": "id,block,time_ms,time_std,GFLOP/s,compile_ms,Notes\n"
            "a,32,1.5,0.1,8.1,70,\nb,64,,,,71,no memory\nc,128,1.25,0.2,9.7,72,best\n",
        }
        for writer, table in tables.items():
            with self.subTest(writer):
                trials = json.loads(self.replay(table).stdout)["trials"]
                read = sorted((json.dumps(trial["config"]), trial.get("value")) for trial in trials)
                self.assertEqual(read, sorted((json.dumps({"block": b}), t and t / 1000) for b, t in ROWS))

    def test_a_missing_parameter_does_not_exist(self):
        self.assertEqual(self.winner("mode,tile,time_ms\ntiled,4,2\ntiled,8,3\nplain,NA,1\n"), {"mode": "plain"})

    def test_what_is_left_out_is_named(self):
        said = self.replay("block,time_ms,gflops\n32,1.5,8\n64,1.25,9\nTotal,2.75,17\n").stderr
        self.assertIn("no parameters: 'gflops'", said)
        self.assertIn("t.csv:4: this summary row is left out", said)

    def test_summary_rows_cannot_win(self):
        described = ["count,2,2", "mean,48,1.375", "std,22.6,0.17", "min,32,1.25", "25%,40,1.31", "max,64,1.5"]
        for table in (
            lines(",block,time_ms", "0,32,1.5", "1,64,1.25", *described),
            "id,block,time_ms\n1,32,1.5\n2,64,1.25\nKleinstes,32,1\n",
            "block,time_ms\nAverage:,1\n32,1.5\n64,1.25\nStd dev,0.1\n64 Total,1.1\n",
            "block,tile,time_ms\n32,,1.5\n64,,1.25\nMin,,1\n",
        ):
            self.assertEqual(self.winner(table), {"block": 64}, table)

    def test_a_row_that_may_be_a_summary_is_refused(self):
        for table, cause in {
            "block,time_ms\n32,1.5\n64,1.25\nMin,1.25\n": "t.csv:4: 'Min' may be",
            "block,time_ms\n32,1.5\n64,1.25\nMinimo,1.25\n": "t.csv:4: 'Minimo' may be",
            "layout,time_ms\nrow,1.5\ncolumn,1.25\nBest,1.2\n": "t.csv:4: 'Best' may be",
            "block,time_ms\n32,1.5\n64,1.25\n,1.2\n": "t.csv:4: the row has a time but no parameter",
            "block,time_ms\n32,15\n64,12\n128,11\n3,3\n": "t.csv:5: this row sums up those above it",
        }.items():
            self.assertIn(cause, self.refusal(table))

    def test_values_and_names_that_only_sound_like_summaries_or_results_are_kept(self):
        for table, best in {
            "threads,time_ms\n1,4\n2,3\nmax,2\n": {"threads": "max"},
            "threads,time_ms\n1,4\n2,3\nauto,2\n": {"threads": "auto"},
            "op,n,time_ms\nsum,1,4\nsum,2,3\nmin,1,1\nmin,2,2\nxor,1,5\n": {"op": "min", "n": 1},
            "X,Y,time_ms\n1,8,4\n2,8,3\n3,9,2\n": {"X": 3, "Y": 9},
            "time_tile,n,time_ms\n1,1,4\n2,1,3\n1,2,2\n2,2,5\n": {"time_tile": 1, "n": 2},
            lines("n,time_ms", *(f"{n},{20 - n}" for n in range(1, 11))): {"n": 10},
        }.items():
            self.assertEqual(self.winner(table), best)

    def test_a_doubtful_column_is_refused_until_the_parameters_are_named(self):
        for name, cell in {
            "nummer": lambda i, _: i + 1,
            "leistung": lambda _, time: 100 / time,
            "label": lambda i, _: f"case{i}",
            "copy_time": lambda i, _: i % 2,
        }.items():
            table = grid_with(name, cell)
            self.assertRegex(self.refusal(table), f"t.csv:1: the column '{name}' may be no.* --parameters block,tile\n")
            self.assertEqual(self.winner(table, "--parameters", "block,tile"), {"block": 32, "tile": 4})
        self.assertIn("did you mean 'tile'", self.refusal(table, "--parameters", "block,tiles"))
        self.assertEqual(self.winner("id,time_ms\n7,2\n9,1\n", "--parameters", "id"), {"id": 9})

    def test_a_cell_too_many_is_not_taken_for_a_row_name(self):
        for table in ("n,time_ms\n1,2,5\n2,3,5\n", "n\ttime_ms\n1\t2.5\t0.1\n2\t1.5\t0.2\n"):
            self.assertRegex(self.refusal(table), "t.csv:2: .* column without a name")

    def test_other_formats_are_refused_by_name(self):
        workbook = io.BytesIO()
        with zipfile.ZipFile(workbook, "w") as archive:
            archive.writestr("xl/workbook.xml", "<workbook/>")
        for table, cause in {
            workbook.getvalue(): "t.csv: it is an Excel workbook",
            b"PAR1\x15\x04\x15": "t.csv: it is a Parquet file",
            b'{"time_ms": [1, 2]}': "t.csv:1: it is JSON",
            "layout;time_ms\nrow;1\nGröße;2\n".encode("cp1252"): "t.csv:3: the byte 0xf6 is not valid UTF-8",
            "a,time_ms\n".encode("utf-32"): "t.csv:1: it is in UTF-32",
            b"a," * 20_000 + b"time_ms": "t.csv:1: it has more than 16384 cells",
        }.items():
            self.assertIn(cause, self.refusal(table))


class Spreadsheet(Bed):
    def test_no_separator_makes_a_formula_of_text(self):
        texts = ["=1+1", " @x", "a;=1", 'a;"=1', 'a;" -1', "a\t=1", "a\n=1", "a,=1", "a;", '"+1', "\uff1d1"]
        trials = [{"config": {text: text, "n": -1}, "value": 1, "status": "ok", "reason": text} for text in texts]
        head = {"format": "rigfit.tuning", "version": 1, "app": "a", "job": "j", "device": "=cpu", "goal": "min"}
        record = self.write("r.json", {**head, "unit": "s", "verdict": "best_found", "trials": trials})
        text = self.rigfit("export", record, "--to", "csv").stdout
        for separator in ",;\t":
            rows = list(csv.reader(io.StringIO(text), delimiter=separator))
            self.assertEqual(len(rows), 1 + len(texts))
            formulas = {cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@\uff1d"))}
            self.assertEqual(formulas, {"-1"} if separator == "," else set())


unittest.main()
