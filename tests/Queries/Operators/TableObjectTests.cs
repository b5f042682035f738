using System.Text.Json;

namespace DryadNet.Tests.Operators;

/// <summary>A materialized table of objects gives every reader its own, whether it keeps them as objects or as bytes.</summary>
public sealed class TableObjectTests : IDisposable
{
    private readonly DryadContext _context = Contexts.Create();

    public void Dispose() => _context.Dispose();

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void NoWriterOrReader_ChangesTheTable(bool hasSubclass)
    {
        Sample[] source = [.. Enumerable.Range(0, 3000).Select(i => SampleAt(i, hasSubclass && i == 2500))];
        string[] expected = [.. source.Select(Describe)];
        using DryadTable<Sample> table = _context.From(source, 2).Map(sample => sample).Materialize();

        Array.ForEach(source, sample => Spoil(sample));
        Assert.Equal(source.Length, table.Map(Spoil).Sum());
        table.ToList().ForEach(sample => Spoil(sample));

        Assert.Equal(expected, table.AsEnumerable().Select(Describe));
        Assert.Equal(expected, table.Map(Describe).ToList());
    }

    [Fact]
    public void Strings_AndArraysOfASubclass_KeepTheirValuesAndTypes()
    {
        using DryadTable<string?> texts = _context.Range(0, 5000).Map(i => i % 7 == 0 ? null : $"text {i}").Materialize();
        using DryadTable<Note[]> notes = _context.Range(0, 3).Map(_ => (Note[])new SignedNote[1]).Materialize();

        Assert.Equal(Enumerable.Range(0, 5000).Select(i => i % 7 == 0 ? null : $"text {i}"), texts);
        Assert.All(notes.ToList(), array => Assert.IsType<SignedNote[]>(array));
    }

    private static Sample SampleAt(int i, bool isSigned) =>
        new(
            [i, i + 0.5],
            i % 3 == 0
                ? null
                :
                [
                    [i],
                    [],
                ],
            (i, [i]),
            isSigned ? new SignedNote { Text = "signed", Marks = [i] } : new Note { Text = $"note {i}" }
        );

    private static string Describe(Sample sample) =>
        JsonSerializer.Serialize(new object?[] { sample.X, sample.Lists, sample.Pair.Id, sample.Pair.Items, sample.Note });

    private static int Spoil(Sample sample)
    {
        (sample.X[0], sample.Pair.Items[0], sample.Note.Text) = (-1, -1, "spoiled");
        sample.Lists?[0].Add(-1);
        sample.Lists?.RemoveAt(1);
        (sample.Note as SignedNote)?.Marks[0] = -1;
        return 1;
    }

    private sealed record Sample(double[] X, List<List<int>>? Lists, (int Id, int[] Items) Pair, Note Note);

    private class Note
    {
        public string? Text { get; set; }
    }

    private sealed class SignedNote : Note
    {
        public int[] Marks { get; init; } = [];
    }
}
