using System.ComponentModel.DataAnnotations.Schema;
using System.Globalization;
using System.Linq.Expressions;
using System.Text;
using System.Text.Json;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

public sealed class CsvReadTests : IDisposable
{
    private static readonly Sale[] Clean = [new("Ann", 1.5m, new(2025, 4, 3)), new("Bo", 1234m, new(2025, 12, 31))];
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("Name,Amount,Day\nAnn,1.5,2025-04-03\nBo,1234,2025-12-31\n", null)]
    [InlineData("\uFEFFname;AMOUNT;day\r\nAnn;1.5;2025-04-03\r\nBo;1234;2025-12-31", null)]
    [InlineData("Day\tExtra\tName\tAmount\n2025/04/03\t\tAnn\t 1.5 \n20251231\tx\tBo\t1.234e3\n", null)]
    [InlineData("sep=|\n\"Sales\n\n Name | Amount ($) |Day\n||\nAnn|1.5|3 April 2025\n  \nBo|1234|Dec 31, 2025\n|\n\u001A", null)]
    [InlineData("\"Name\",\"Amount\",\"Day\",\n\"Ann\",\"1.5\",\"03-Apr-2025\",\n\"Bo\" ,\"+1234\",\"2025-12-31 00:00:00\",\n", null)]
    [InlineData("Name;Amount;Day\nAnn;1,5;03.04.25\nBo;1.234;31. Dezember 2025\n", "de-DE")]
    [InlineData("Name;Amount;Day\nAnn;1,5;03/04/2025\nBo;1 234,00;2025-12-31\n", "fr-FR")]
    [InlineData("Name,Amount,Day\nAnn,1.5,4/3/2025\nBo,\"1,234\",\"Wednesday, December 31, 2025\"\n", "en-US")]
    public void FilesAsPeopleSaveThem_GiveTheCleanRows(string text, string? culture) =>
        Assert.Equal(Clean, Read<Sale>(text, culture is null ? new() : new() { Culture = new CultureInfo(culture) }));

    [Theory]
    [InlineData("Name;Amount;Day\nAnn;1,5;2025-04-03", "line 2|column 2|'1,5'|Culture")]
    [InlineData("Name,Amount,Day\n\nAnn,1,03/04/2025", "line 3|column 3|'03/04/2025'|Culture")]
    [InlineData("Name,Amount,Day\nAnn,NA,2025-04-03", "line 2|'NA'|nullable")]
    [InlineData("Name,Amount,Day\nAnn,1,5,2025-04-03", "line 2|4 cells|has 3")]
    [InlineData("Name,Amount,Day\nAnn,1", "line 2|2 cells")]
    [InlineData("Name,Amount,Day\n\"Ann\"e,1,2025-04-03", "line 2|closing quote")]
    [InlineData("Name,Amount,Day\n\"Ann,1,2025-04-03\nBo,1,2025-04-03", "line 2|never closed")]
    [InlineData("Name,Cost,Day\nAnn,1,2025-04-03", "Amount|'Name', 'Cost', 'Day'")]
    [InlineData("Name,Amount,Amount,Day\nAnn,1,2,2025-04-03", "several columns|Amount")]
    [InlineData("Ann,1,2025-04-03", "No header|HasHeader")]
    public void WhatHasTwoReadingsOrNone_IsRefused(string text, string words) =>
        Scans.Refuses(() => Read<Sale>(text), ["a.csv", .. words.Split('|')]);

    [Fact]
    public void Encodings_FollowTheBomOrTheOption()
    {
        File.WriteAllText(_folder["16.csv"], "Name\tAmount\tDay\r\nZoë\t1\t2025-01-01\r\n", Encoding.Unicode);
        File.WriteAllText(_folder["1.csv"], "Name,Amount,Day\nZoë,1,2025-01-01", Encoding.Latin1);

        Assert.Equal("Zoë", Assert.Single(ReadFile<Sale>(_folder["16.csv"])).Name);
        Assert.Equal("Zoë", Assert.Single(ReadFile<Sale>(_folder["1.csv"], new() { Encoding = Encoding.Latin1 })).Name);
        Scans.Refuses(() => ReadFile<Sale>(_folder["1.csv"]), "1.csv", "offset 18", "line 2", "Encoding");
    }

    [Fact]
    public void NullValues_AreNullOnlyUnquotedAndOnlyForNullableMembers() =>
        Assert.Equal(
            [new("NA", null, null), new("", "NA", null), new("x", "", null), new("y", null, 3)],
            Read<Sparse>("Plain,Text,Number\nNA,NA,NA\n,\"NA\", NULL\nx,\"\",\"\"\ny,,3.0", new() { NullValues = ["", "NA", "NULL"] })
        );

    [Fact]
    public void EachFileHasItsOwnHeader_AndAMissingColumnIsNull()
    {
        _folder.Write("1.csv", "Plain,Text\na,b\n");
        _folder.Write("2.csv", "");
        Assert.Equal([new("a", "b", null)], ReadFile<Sparse>(_folder.Path));

        _folder.Write("3.csv", "Number;Plain\n4;c\n");
        Assert.Equal([new("a", "b", null), new("c", null, 4)], ReadFile<Sparse>(_folder.Path));
    }

    [Fact]
    public void UnusedColumns_DecideWhichRowsAreBad()
    {
        string path = _folder.Write("a.csv", "Name,Amount,Day\na,1,never\nb,2,2025-01-01\nc,x,y\n");
        Scans.Refuses(() => Scans.Column<decimal>(new CsvSource<Sale>(path, new()), "Amount"), "line 2", "'never'");

        File.AppendAllText(path, "ragged\n\"d\"d,4,2025-01-01\ne,5,2025-01-01\n");
        Assert.Equal([2, 5], Scans.Column<decimal>(new CsvSource<Sale>(path, new() { SkipBadRows = true }), "Amount"));
    }

    [Fact]
    public void Folders_FillMembers_AndConditionsSkipThem()
    {
        _folder.Write("day=2025-04-03/name=Ann/a.csv", "Amount\n1.5");
        _folder.Write("day=2025-12-31/name=Bo/a.csv", "Amount\n1234");
        var source = new CsvSource<Sale>(_folder.Path, new());
        FieldComparison late = Scans.Where(source, "Day", ExpressionType.GreaterThan, new DateOnly(2025, 4, 3));

        Assert.Equal(Clean, StorageJob.ReadAll<Sale>(source));
        Assert.Equal([1234], Scans.Column<decimal>(source, "Amount", late));
        Assert.Empty(Scans.Column<decimal>(source, "Amount", new AllOf(late, Scans.Where(source, "Name", ExpressionType.NotEqual, "Bo"))));
        Assert.Equal(
            [1.5m, 1234],
            Scans.Column<decimal>(source, "Amount", new AnyOf(late, Scans.Where(source, "Amount", ExpressionType.Equal, 0m)))
        );
    }

    [Fact]
    public void Elements_MayBeClassesStructsTuplesOrCells()
    {
        Settable made = Assert.Single(Read<Settable>("the id,label\n7,x"));
        Assert.Equal((7, "x", "kept"), (made.Id, made.Label, made.Ignored));
        Assert.Equal([new Point(1, 2)], Read<Point>("y,x\n2,1"));
        Assert.Equal([(1, "a,b")], Read<(int, string)>("1;a,b;c", new() { HasHeader = false, Separator = ';' }));
        Assert.Equal([(1.5, 2.5)], Read<(double, double)>("1,5;2,5", new() { HasHeader = false, Culture = new CultureInfo("de-DE") }));
        Assert.Equal(
            [
                ["1", "NA"],
                ["3"],
            ],
            Read<string[]>("a;b\n1;NA\n3")
        );
        Assert.Equal([true, false, true, false], Read<bool>("ok\nyes\nNo\n1\nFALSE"));
        Scans.Refuses(() => Read<double>("1,5", new() { HasHeader = false }), "2 cells");
        Scans.Refuses(() => Read<(int, int)>("1,2\n3,4"), "HasHeader");
        Scans.Refuses(() => Read<(string, string)>("a,b;c", new() { HasHeader = false }), "Separator");
        Assert.Throws<DryadPlanException>(() => new CsvSource<(int, List<int>)>("a.csv", new()).Schema());
    }

    [Fact]
    public void Spectrum_GivesThePublishedCells()
    {
        string[] files = Directory.GetFiles(TestEnvironment.Data("csv/spectrum"), "*.csv");
        Assert.Equal(6, files.Length);
        foreach (string file in files)
        {
            using var published = JsonDocument.Parse(File.ReadAllText(Path.ChangeExtension(file, ".json")));
            Assert.Equal(
                published
                    .RootElement.EnumerateArray()
                    .Select(row => row.EnumerateObject().Select(cell => cell.Value.GetString()).ToArray()),
                ReadFile<string[]>(file)
            );
        }
    }

    [Fact]
    public void Bundestag_AddsUpToThePublishedTotals()
    {
        string path = TestEnvironment.Data("csv/bundestag-2021-kerg2.csv");
        List<Votes> rows = ReadFile<Votes>(path, new() { Culture = new CultureInfo("de-DE") });
        List<Votes> districts = rows.FindAll(row => row.Gebietsart == "Wahlkreis");

        Assert.Equal((18_818, 76.583339m, new DateOnly(2021, 9, 26)), (rows.Count, rows[1].Prozent, rows[^1].Wahltag));
        Assert.Equal(61_181_072, districts.Where(row => row.Gruppenname == "Wahlberechtigte").Sum(row => row.Anzahl));
        Assert.Equal(46_854_508, districts.Where(row => row.Gruppenname == "Wählende").Sum(row => row.Anzahl));
        Assert.Equal(11_955_434, districts.Where(row => row is { Gruppenname: "SPD", Stimme: 2 }).Sum(row => row.Anzahl));
        Assert.All(ReadFile<string[]>(path, new() { SkipLines = 9 }), cells => Assert.Equal(18, cells.Length));
    }

    [Fact]
    public void CastlesPenguinsAndGnutella_GiveTheKnownAnswers()
    {
        List<Castles> castles = ReadFile<Castles>(TestEnvironment.Data("csv/castle-solutions.csv"));
        List<Penguin> penguins = ReadFile<Penguin>(TestEnvironment.Data("csv/penguins_raw.csv"));

        Assert.Equal((1349, 127, 14_423), (castles.Count, castles.Count(row => row.Why.Contains('\n')), castles.Sum(row => row.Castle10)));
        Assert.Equal(
            (344, 342, 1_437_000),
            (penguins.Count, penguins.Count(row => row.BodyMassG is not null), penguins.Sum(row => row.BodyMassG))
        );
        Assert.Equal(
            [(152, 3701), (68, 3733), (124, 5076)],
            penguins
                .GroupBy(row => row.Species)
                .OrderBy(group => group.Key)
                .Select(group => (group.Count(), Math.Round(group.Average(row => row.BodyMassG).Value)))
        );
        Assert.Equal(
            20_777,
            ReadFile<(int, int)>(TestEnvironment.Data("graphs/p2p-Gnutella08.txt"), new() { HasHeader = false, SkipLines = 4 }).Count
        );
    }

    private static List<T> ReadFile<T>(string path, CsvOptions? options = null) =>
        StorageJob.ReadAll<T>(new CsvSource<T>(path, options ?? new()), 20_000);

    private List<T> Read<T>(string text, CsvOptions? options = null) => ReadFile<T>(_folder.Write("a.csv", text), options);

    private sealed record Sale(string Name, decimal Amount, DateOnly Day);

    private sealed record Sparse(string Plain, string? Text, int? Number);

    private sealed record Votes(DateOnly Wahltag, string Gebietsart, string Gruppenname, int? Stimme, long? Anzahl, decimal? Prozent);

    private sealed record Castles(double Castle10, [property: Column("Why did you choose your troop deployment?")] string Why);

    private sealed record Penguin(string Species, bool ClutchCompletion, DateOnly DateEgg, int? BodyMassG, double? Delta15NOoo);

    private readonly struct Point(int x, int y)
    {
        public int X { get; } = x;

        public int Y { get; } = y;
    }

    private sealed class Settable
    {
        public string Label = "";

        [Column("The ID")]
        public int Id { get; init; }

        [NotMapped]
        public string Ignored { get; set; } = "kept";

        public int Twice => 2 * Id;
    }
}
