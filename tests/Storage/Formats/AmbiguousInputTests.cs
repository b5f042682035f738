using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Mapping;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>Input that could be misread without a word.</summary>
public sealed class AmbiguousInputTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void ABetterHeaderBelowRows_IsRefused() =>
        Scans.Refuses(() => ReadCsv<Entry>("Name,Amount\nAnn,1\nName,Amount,Note\nBo,2,x\n"), "Lines 1 and 3", "SkipLines");

    [Fact]
    public void ATitleAboveCellsOfAnyKind_IsRefused() =>
        Scans.Refuses(() => ReadCsv<string[]>("Sales report\nName;Amount\nAnn;1,5\n"), "Line 1", "SkipLines");

    [Fact]
    public void AMemberThatOneJsonFileLacks_IsRefusedUnlessItIsNullable()
    {
        _folder.Write("a.jsonl", """{"Name":"Ann","Amount":1,"Note":"x"}""");
        _folder.Write("b.jsonl", """{"Name":"Bo","Amount":2}""");
        Assert.Equal([new("Ann", 1, "x"), new("Bo", 2, null)], ReadAll<Entry>(new JsonLinesSource<Entry>(_folder.Path, null)));
        _folder.Write("c.jsonl", """{"Name":"Cy","sum":3}""");
        Scans.Refuses(() => ReadAll<Entry>(new JsonLinesSource<Entry>(_folder.Path, null)), "c.jsonl", "'Amount'");
    }

    [Fact]
    public void FloatingPointIntoDecimal_KeepsEveryDigit()
    {
        decimal[] read = new decimal[2];
        Conversion.Find<double, decimal>()([12345678901234.56], read.AsSpan(0, 1));
        Conversion.Find<float, decimal>()([16777216f], read.AsSpan(1));
        Assert.Equal([12345678901234.56m, 16777216m], read);
    }

    private List<T> ReadCsv<T>(string text) => [.. ReadAll<T>(new CsvSource<T>(_folder.Write("a.csv", text), new()))];

    private sealed record Entry(string Name, int Amount, string? Note);
}
