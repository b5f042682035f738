using System.Collections.ObjectModel;
using DryadNet.Storage.Json;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Tests.Files;
using DryadNet.Vertex;

namespace DryadNet.Storage.Tests.RoundTrips;

/// <summary>
/// What is written reads back equal, up to the precision that the manual states for the format, or the write is refused. Ordinary values
/// of the types that a format is said to have are never refused. DRYADNET_SEED tries other types and values.
/// </summary>
public sealed class RoundTripTests
{
    private static readonly int Seed = int.TryParse(Environment.GetEnvironmentVariable("DRYADNET_SEED"), out int seed) ? seed : 16;

    private readonly Random _random = new(Seed);
    private readonly List<string> _failures = [];

    public static TheoryData<Format> All => [.. Enum.GetValues<Format>()];

    public static TheoryData<Format> Files => [Format.Csv, Format.JsonLines, Format.Parquet, Format.Table];

    [Theory]
    [MemberData(nameof(All))]
    public void Scalars_ComeBack(Format format)
    {
        using var store = new Store(format);
        foreach (Sample sample in Samples.Scalars(_random))
        {
            Check(store, format, AnyLayout(), nameof(Declared), sample, mustTake: true);
            Check(store, format, AnyLayout(), _random.Next(2) == 0 ? nameof(Alone) : nameof(Keyed), Samples.OrNull(sample), mustTake: true);
        }

        Assert.True(_failures.Count == 0, Report());
    }

    [Theory]
    [MemberData(nameof(All))]
    public void ElementsThatAreNotRecords_ComeBack(Format format)
    {
        using var store = new Store(format);
        foreach (Sample sample in Samples.Scalars(_random).Where(sample => sample.Type == typeof(string) || _random.Next(5) == 0))
        {
            Check(store, format, AnyLayout(), nameof(Bare), sample, mustTake: true);
            Check(store, format, AnyLayout(), nameof(Bare), sample.Type.IsValueType ? Samples.OrNull(sample) : sample, mustTake: false);
        }

        // A class that cannot be made from its members is written as a view, to be read with another type.
        IEnumerable<Sample> others = Samples.Special().Concat(Samples.Odd()).Where(sample => sample.Type != typeof(Hidden));
        foreach (Sample sample in others.Where(sample => Types.ItemOf(sample.Type) is null))
        {
            Check(store, format, AnyLayout(), nameof(Bare), sample, mustTake: false);
        }

        Assert.True(_failures.Count == 0, Report());
    }

    [Theory]
    [MemberData(nameof(Files))]
    public void NamesOfFolders_ComeBack(Format format)
    {
        using var store = new Store(format);
        Type[] unlisted = [typeof(byte[]), typeof(Int128), typeof(System.Numerics.BigInteger), typeof(Half), typeof(Uri), typeof(Version)];
        foreach (Sample sample in Samples.Scalars(_random))
        {
            Check(store, format, Layout.ByValue, nameof(Keyed), Samples.OrNull(sample), mustTake: !unlisted.Contains(sample.Type));
        }

        Assert.True(_failures.Count == 0, Report());
    }

    [Theory]
    [InlineData(Format.JsonLines)]
    [InlineData(Format.Parquet)]
    [InlineData(Format.Table)]
    public void NestedValues_ComeBack(Format format)
    {
        using var store = new Store(format);
        Sample[] scalars = Samples.Scalars(_random);
        for (int i = 0; i < 15; i++)
        {
            Sample sample = Samples.Nested(_random, scalars, depth: 1 + (i % 3));
            Check(store, format, AnyLayout(), nameof(Keyed), i % 2 == 0 ? sample : Samples.OrNull(sample), mustTake: true);
        }

        Assert.True(_failures.Count == 0, Report());
    }

    [Theory]
    [MemberData(nameof(All))]
    public void OtherTypes_ComeBack_OrAreRefused(Format format)
    {
        using var store = new Store(format);
        foreach (Sample sample in Samples.Special())
        {
            Check(store, format, AnyLayout(), nameof(Keyed), Samples.OrNull(sample), mustTake: format == Format.Parquet);
        }

        foreach (Sample sample in Samples.Odd())
        {
            Check(store, format, AnyLayout(), nameof(Keyed), sample, mustTake: false);
        }

        Assert.True(_failures.Count == 0, Report());
    }

    [Fact]
    public void ReadOnlyCollectionsInJson_MatchNamesAsListsDo()
    {
        using var folder = new TempFolder();
        var source = new JsonLinesSource<One<ReadOnlyCollection<Dog>>>(
            folder.Write("a.jsonl", """{"value":[{"name":"Rex","TRICKS":"3"}]}"""),
            null
        );

        Assert.Equal([new("Rex", 3)], StorageJob.ReadAll<One<ReadOnlyCollection<Dog>>>(source).Single().Value);
    }

    private static T[] Bare<T>(object?[] values) => [.. values.Cast<T>()];

    private static One<T>[] Alone<T>(object?[] values) => [.. values.Select(value => new One<T>((T)value))];

    private static Row<T>[] Keyed<T>(object?[] values) => [.. values.Select((value, i) => new Row<T>(i, (T)value))];

    private static Required<T>[] Declared<T>(object?[] values)
        where T : notnull => [.. values.Select((value, i) => new Required<T> { Value = (T)value, Id = i })];

    /// <summary>Null if the rows came back.</summary>
    private static Failure? Attempt<T>(Store store, Format format, Layout layout, T[] rows)
    {
        Func<List<T>>? read = null;
        try
        {
            read = store.Write(rows, layout);
            List<string> lost = [.. rows.Select(Show)];
            string[] came = [.. read().Select(Show).Where(row => !lost.Remove(row))];
            return lost.Count + came.Length == 0 ? null : new(false, $"wrote {string.Join(", ", lost)}; read {string.Join(", ", came)}");
        }
        catch (Exception e)
        {
            return new(read is null && e is DryadException, $"{(read is null ? "writing" : "reading")}: {e.GetType().Name}: {e.Message}");
        }

        // In JSON, an object reads back as a JsonElement.
        string Show(T row) =>
            format == Format.JsonLines && MentionsObject(typeof(T))
                ? System.Text.Json.JsonSerializer.Serialize(row)
                : Content.Of(row, format, layout == Layout.ByValue);

        static bool MentionsObject(Type type) => type == typeof(object) || type.GenericTypeArguments.Any(MentionsObject);
    }

    private Layout AnyLayout() => (Layout)_random.Next((int)Layout.ByValue);

    private void Check(Store store, Format format, Layout layout, string shape, Sample sample, bool mustTake)
    {
        Note(Try(sample.Ordinary), mayRefuse: !mustTake);

        // One value that is refused must not hide what becomes of the others.
        if (sample.Extreme.Length > 0 && Try([.. sample.Extreme, .. sample.Ordinary]) is { } together)
        {
            Failure?[] failures =
                together.IsRefusal && sample.Extreme.Length > 1 ? [.. sample.Extreme.Select(value => Try([value]))] : [together];
            Array.ForEach(failures, failure => Note(failure, mayRefuse: true));
        }

        Failure? Try(object?[] values)
        {
            Array rows = Generics.Call<Array>(typeof(RoundTripTests), shape, [sample.Type], [values]);
            return Generics.Call<Failure?>(
                typeof(RoundTripTests),
                nameof(Attempt),
                [rows.GetType().GetElementType()],
                store,
                format,
                layout,
                rows
            );
        }

        void Note(Failure? failure, bool mayRefuse)
        {
            if (failure is not null && !(failure.IsRefusal && mayRefuse))
            {
                _failures.Add(
                    $"{format}, {layout}, {shape} {Types.Name(sample.Type)}: {failure.Text[..Math.Min(failure.Text.Length, 400)]}"
                );
            }
        }
    }

    private string Report() => $"With seed {Seed}:\n{string.Join('\n', _failures.Distinct())}";

    private sealed record Failure(bool IsRefusal, string Text);

    private sealed record One<T>(T? Value);

    private sealed record Row<T>(int Id, T? Value);

    private sealed class Required<T>
        where T : notnull
    {
        public required T Value { get; init; }

        public int Id { get; set; }
    }
}
