using System.Buffers;
using System.Collections.Concurrent;
using System.Globalization;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>The columns of a <see cref="DryadRow"/>, which rows share. Thread-safe.</summary>
/// <param name="columns">Their names differ.</param>
/// <param name="isOpen">Whether they are what a sample of JSON showed, so that another name is a property that this row lacks.</param>
internal sealed class RowColumns(RowColumn[] columns, bool isOpen = false) : IEquatable<RowColumns>
{
    private const int MostRemembered = 1024;

    // Rows come in runs with the same columns.
    [ThreadStatic]
    private static RowColumns? t_named;

    [ThreadStatic]
    private static RowColumns? t_decoded;

    private readonly RowColumn[] _columns = columns;

    [NonSerialized]
    private Caches? _caches;

    public bool IsOpen => isOpen;

    public int Count => _columns.Length;

    public IReadOnlyList<RowColumn> All => _columns;

    public IReadOnlyList<string> Names => Cached.Names;

    /// <summary>What precedes a row's cells when it spills, travels or is stored in a table.</summary>
    public byte[] Encoded => Cached.Encoded ??= Codec.Serialize((isOpen, Array.ConvertAll(_columns, Stored.Of)));

    private Caches Cached => _caches ??= new Caches(_columns);

    public RowColumn this[int index] => _columns[index];

    /// <summary>The columns of a row that the program builds.</summary>
    public static RowColumns Named(string[] names)
    {
        if (t_named is { } last && last.Names.SequenceEqual(names))
        {
            return last;
        }

        string? problem =
            names.Contains(null) ? "A column's name is null"
            : Repeated(names) is { } twice ? $"The column {ColumnNames.Quote(twice)} occurs twice"
            : null;
        return t_named = problem is null
            ? new RowColumns(Array.ConvertAll(names, RowColumn.Of))
            : throw new ArgumentException($"{problem}. Each cell of a row needs a name of its own.");
    }

    public static RowColumns Decode(in ReadOnlySequence<byte> encoded)
    {
        ReadOnlyMemory<byte> bytes = encoded.IsSingleSegment ? encoded.First : encoded.ToArray();
        if (t_decoded is not { } last || !bytes.Span.SequenceEqual(last.Encoded))
        {
            (bool open, Stored[] stored) = Codec.Deserialize<(bool, Stored[])>(bytes);
            t_decoded = last = new RowColumns(Array.ConvertAll(stored, column => column.Restore()), open);
            last.Cached.Encoded = bytes.ToArray();
        }

        return last;
    }

    /// <summary>The column with exactly this name, or a negative number.</summary>
    public int IndexOf(string name) => Cached.Exact.GetValueOrDefault(name, ColumnNames.Missing);

    /// <summary>The column that would fill a member of this name, or a negative number.</summary>
    public int Find(string name)
    {
        if (IndexOf(name) is >= 0 and int exact)
        {
            return exact;
        }

        ConcurrentDictionary<string, int> loose = Cached.Loose;
        if (!loose.TryGetValue(name, out int found))
        {
            found = ColumnNames.Find([name], Names)[0];
            _ = loose.Count < MostRemembered && loose.TryAdd(name, found);
        }

        return found;
    }

    /// <summary>The same, but it throws if there is none, unless the columns are open and the name is no misspelling.</summary>
    public int Require(string name)
    {
        ArgumentNullException.ThrowIfNull(name, "column");
        int found = Find(name);
        if (found >= 0 || (isOpen && found == ColumnNames.Missing && !IsMisspelt(name)))
        {
            return found;
        }

        throw new DryadException(
            $"The row has {(found == ColumnNames.Missing ? "no column" : "several columns like")} {ColumnNames.Quote(name)}; "
                + $"its columns are {ColumnNames.List(Names)}. Use one of these names."
        );
    }

    /// <summary>Some of the columns, and where each is among these. The place of one that an open row lacks is negative.</summary>
    public (RowColumns Columns, int[] Places) Pick(IReadOnlyList<string> names)
    {
        if (Cached.LastPick is { } last && last.Names.SequenceEqual(names))
        {
            return (last.Columns, last.Places);
        }

        int[] places = [.. names.Select(Require)];
        RowColumn[] picked =
        [
            .. places.Zip(names, (place, name) => place < 0 ? RowColumn.Of(name) : this[place] with { Rule = this[place].Rule.Picked() }),
        ];
        Cached.LastPick = last = Repeated(picked.Select(column => column.Name)) is { } twice
            ? throw new DryadException($"Pick names the column {ColumnNames.Quote(twice)} twice. Name each column once.")
            : new Picking([.. names], new RowColumns(picked), places);
        return (last.Columns, places);
    }

    public bool Equals(RowColumns? other) => other is not null && isOpen == other.IsOpen && _columns.SequenceEqual(other._columns);

    public override bool Equals(object? obj) => Equals(obj as RowColumns);

    public override int GetHashCode() => HashCode.Combine(Count, _columns is [var first, ..] ? first.Name : null);

    public override string ToString() => $"[{string.Join(", ", Names)}]";

    private static string? Repeated(IEnumerable<string> names)
    {
        HashSet<string> seen = [];
        return names.FirstOrDefault(name => !seen.Add(name));
    }

    private bool IsMisspelt(string name)
    {
        ConcurrentDictionary<string, bool> known = Cached.Misspelt;
        if (!known.TryGetValue(name, out bool isClose))
        {
            isClose = Names.Any(column => CloseNames.AreClose(name, column));
            _ = known.Count < MostRemembered && known.TryAdd(name, isClose);
        }

        return isClose;
    }

    private sealed record Picking(string[] Names, RowColumns Columns, int[] Places);

    private sealed class Caches(RowColumn[] columns)
    {
        public IReadOnlyList<string> Names { get; } = Array.AsReadOnly(Array.ConvertAll(columns, column => column.Name));

        public Dictionary<string, int> Exact => field ??= Names.Index().ToDictionary(each => each.Item, each => each.Index);

        public ConcurrentDictionary<string, int> Loose => field ??= [];

        public ConcurrentDictionary<string, bool> Misspelt => field ??= [];

        public byte[]? Encoded { get; set; }

        public Picking? LastPick { get; set; }
    }

    /// <summary>A column as tables store it, so its members and their meanings must stay.</summary>
    /// <param name="Name">Its name.</param>
    /// <param name="Form">Whether its cells are values (0), the texts of CSV (1) or JSON (2).</param>
    /// <param name="Suggested">The type that the texts are read as.</param>
    /// <param name="Culture">From the options of CSV.</param>
    /// <param name="Nulls">Likewise.</param>
    private readonly record struct Stored(string Name, byte Form, TextType Suggested, CultureInfo? Culture, string[]? Nulls)
    {
        public static Stored Of(RowColumn column) =>
            column.Rule switch
            {
                CsvRule csv => new(column.Name, 1, csv.Suggested, csv.Culture, csv.Nulls?.ToArray()),
                JsonRule json => new(column.Name, 2, json.Suggested, null, null),
                _ => new(column.Name, 0, default, null, null),
            };

        public RowColumn Restore() =>
            Form switch
            {
                1 => new RowColumn(Name, new CsvRule(Suggested, Culture, Nulls)),
                2 => new RowColumn(Name, new JsonRule(Suggested)),
                _ => RowColumn.Of(Name),
            };
    }
}
