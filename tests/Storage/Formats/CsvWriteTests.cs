using System.Globalization;
using System.Text;
using DryadNet.Outputs;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

public sealed class CsvWriteTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("a.csv", "", "utf-8")]
    [InlineData("a.csv.gz", "de-DE", "utf-16")]
    [InlineData("parts.zst/", "sv-SE", "utf-8")]
    public void EveryType_ComesBack(string name, string culture, string encoding)
    {
        Wide[] rows = Wide.Samples(3000);
        var options = new CsvOptions { Culture = new CultureInfo(culture), Encoding = Encoding.GetEncoding(encoding) };
        Scans.Write(new CsvTarget(_folder[name], options, new()), rows[..10], [], rows[10..]);

        Assert.Equal(rows, StorageJob.ReadAll<Wide>(new CsvSource<Wide>(_folder[name], options), 50_000));
    }

    [Fact]
    public void DuckDb_ReadsOurPartitionedFolder_AndWeReadIts()
    {
        Wide[] rows = Wide.Samples(40);
        Scans.Write(new CsvTarget(_folder["ours/"], new(), new() { PartitionBy = ["Color", "Count"] }), rows[..10], rows[10..]);
        string ours =
            $"read_csv('{_folder["ours"]}/**/*.csv', allow_quoted_nulls = false, types = {{'Length': 'VARCHAR', 'Single': 'FLOAT'}})";

        Assert.Equal(
            rows.Select(row => $"{row.Id}|{row.Name}|{row.Note ?? "NULL"}|{row.Color}"),
            Scans.Duck($"SELECT Id, Name, Note, Color FROM {ours} ORDER BY Id")
        );
        Scans.Duck($"COPY (FROM {ours}) TO '{_folder["theirs"]}' (FORMAT csv, PARTITION_BY (Day, Shade))");
        Assert.Equal(
            rows,
            StorageJob.ReadAll<Wide>(new CsvSource<Wide>(_folder["theirs"], new() { NullValues = [""] })).OrderBy(row => row.Id)
        );
    }

    [Fact]
    public void ForSpreadsheet_WritesABom_AndKeepsFormulasText()
    {
        Scans.Write(
            new CsvTarget(_folder["a.csv"], new() { ForSpreadsheet = true }, new()),
            [new Line("=1+\"2\"", -1), new("@x", 2), new(" -2", 3), new("a=b", 4)]
        );

        Assert.Equal(
            "\uFEFFText,Number\n\"'=1+\"\"2\"\"\",-1\n\"'@x\",2\n\"' -2\",3\na=b,4\n",
            Encoding.UTF8.GetString(File.ReadAllBytes(_folder["a.csv"]))
        );
    }

    [Fact]
    public void RowOfNulls_ComesBack()
    {
        Scans.Write(new CsvTarget(_folder["a.csv"], new(), new()), [new Sparse(null, null), new("", null)]);
        Scans.Write(new CsvTarget(_folder["b.csv"], new(), new()), [new Label(null), new("NA")]);

        Assert.Equal([new(null, null), new("", null)], StorageJob.ReadAll<Sparse>(new CsvSource<Sparse>(_folder["a.csv"], new())));
        Assert.Equal([new(null), new("NA")], StorageJob.ReadAll<Label>(new CsvSource<Label>(_folder["b.csv"], new())));
    }

    [Fact]
    public void LongFirstCell_ComesBack()
    {
        Line[] rows = [new(new string('x', 70_000), 1)];
        Scans.Write(new CsvTarget(_folder["a.csv"], new(), new()), rows);

        Assert.Equal(rows, StorageJob.ReadAll<Line>(new CsvSource<Line>(_folder["a.csv"], new())));
    }

    [Fact]
    public void NullThatWouldReadBackEmpty_IsRefusedUntilTheMemberIsNullable()
    {
        var target = new CsvTarget(_folder["a.csv"], new(), new());
        Assert.Contains("question mark", Assert.Throws<DryadException>(() => Scans.Write(target, [new Line(null, 1)])).Message);

        Scans.Write(target, [new Sparse(null, 1)]);
        Assert.Equal([new(null, 1)], StorageJob.ReadAll<Sparse>(new CsvSource<Sparse>(_folder["a.csv"], new())));
    }

    [Fact]
    public void Append_KeepsOneHeader_AndRefusesOtherColumns()
    {
        var target = new CsvTarget(_folder.Write("a.csv", "text,number\na,1"), new(), new() { Mode = WriteMode.Append });
        Scans.Write(target, [new Line("b", 2)]);

        Assert.Contains(
            "'text', 'number'",
            Assert.Throws<DryadException>(() => Scans.Write(target, [new { Number = 3, Text = "c" }])).Message
        );
        Assert.Equal("text,number\na,1\nb,2\n", File.ReadAllText(_folder["a.csv"]));
    }

    [Fact]
    public void WhatCannotBeWritten_IsRefused()
    {
        Assert.Throws<DryadPlanException>(() =>
            Scans.Write(new CsvTarget(_folder["a.csv"], new(), new()), [new { Items = new List<int>() }])
        );
        Assert.Throws<DryadPlanException>(() => Scans.Write(new CsvTarget(_folder["a.csv"], new() { Separator = '"' }, new()), [1]));
        Assert.Throws<DryadException>(() => Scans.Write(new CsvTarget(_folder["a.csv"], new(), new()), [new Line("\uD800", 1)]));
        Assert.Throws<DryadException>(() => Scans.Write(new CsvTarget(_folder["a.csv"], new(), new()), new Line[] { null }));
        Assert.Throws<DryadException>(() =>
            Scans.Write(new CsvTarget(_folder["a.csv"], new() { Encoding = Encoding.Latin1 }, new()), [new Line("ż", 1)])
        );
        Assert.Empty(_folder.Files());
    }

    private sealed record Sparse(string? Text, int? Number);

    private sealed record Label(string? Text);

    private sealed record Line(string Text, int Number);
}
