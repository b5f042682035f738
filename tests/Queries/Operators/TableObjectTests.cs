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
    public void ReaderThatOnlyReads_GetsNoCopies()
    {
        Contexts.RequireEngine();
        Sample[] source = [.. Enumerable.Range(0, 3000).Select(i => SampleAt(i, isSigned: false))];
        using DryadTable<Sample> table = _context.From(source, 2).Map(sample => sample).Materialize();
        Func<IQueryable<Sample>, IQueryable<double>>[] queries =
        [
            q => q.Where(s => s.Pair.Id % 3 > 0).Where(s => s.Lists![0].Count > 0).Select(s => s.X[s.Pair.Id % 2]),
            q => q.Select(s => s.X).Select(x => x.Sum() + x.Length),
            q => q.SelectMany(s => s.X),
            q => q.Map(s => Total(s.X) + s.Pair.Items[0]),
        ];

        foreach (Func<IQueryable<Sample>, IQueryable<double>> query in queries)
        {
            Assert.Equal(query(source.AsQueryable()), query(table));
            Assert.Contains("onlyReads: true", query(table).Explain(ExplainFormat.Code), StringComparison.Ordinal);
        }

        Assert.Equal(source.Sum(s => Total(s.X)), table.Fold(() => 0.0, (sum, s) => sum + Total(s.X), (a, b) => a + b));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void NoWayOfChangingOrKeepingAPart_ReachesTheTable(bool isInColumns)
    {
        IQueryable<Sample> samples = _context.Range(0, 300).Map(i => SampleAt((int)i, isSigned: false));
        using DryadTable<Sample> table = (
            isInColumns ? samples.Select(s => new Sample(s.X, s.Lists, s.Pair, s.Note)) : samples
        ).Materialize();
        string[] expected = [.. samples.AsEnumerable().Select(Describe)];

        _ = table.Map(s => s.X[0] = -1).ToList();
        _ = table.Map(s => s.X[1]++).ToList();
        _ = table.Map(s => s.Note.Text = "spoiled").ToList();
        _ = table.Sum(s => Interlocked.Increment(ref s.Pair.Items[0]));
        _ = table.Sum(s => s.X[Spoil(s)]);
        _ = table.Select(s => s.X).Sum(x => Clear(x));
        _ = table.Count(s => s.Lists != null && s.Lists[0].Remove(s.Pair.Id));
        _ = table.Where(s => s.Lists != null).Sum(s => s.Lists!.Count(list => list.Remove(s.Pair.Id)));
        _ = table.Where(s => s.Lists != null).SelectMany(s => s.Lists!).Count(list => list.RemoveAll(_ => true) > 0);
        _ = table.GroupBy(s => s.Pair.Id % 2).Select(g => g.Sum(s => Clear(s.X))).ToList();
        _ = table.Apply(all => all.Select(Spoil)).Sum();
        _ = table.Select(s => s.X).ToList().Sum(Clear);
        _ = table.Map(s => s.X).ToList().Sum(Clear);
        _ = Clear(table.Fold(() => Array.Empty<double>(), (_, s) => s.X, (a, b) => b.Length > 0 ? b : a));
        _ = Spoil(table.Last()) + Spoil(table.MaxBy(s => s.X[0])!);

        Assert.Equal(expected, table.AsEnumerable().Select(Describe));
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

    private static double Total(double[] values)
    {
        double total = 0;
        foreach (double value in values)
        {
            total += value;
        }

        return total;
    }

    private static int Clear(double[] values)
    {
        Array.Clear(values);
        return 1;
    }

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
