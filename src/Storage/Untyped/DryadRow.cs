using System.Text.Json.Serialization;
using DryadNet.Storage.Untyped;
using DryadNet.Vertex;
using MessagePack;

namespace DryadNet;

/// <summary>
/// An element for data whose columns are not known at compile time: ReadCsv, ReadJsonLines, ReadJson, ReadParquet, ReadDelta and ReadSql
/// give it, and the Write methods take it. A name that is constant for the job is a column, pruned and pushed down as a member is.
/// Rows with equal names and cells are equal, so one can be a key.
/// </summary>
[JsonConverter(typeof(RowJsonConverter))]
public sealed class DryadRow : IEquatable<DryadRow>, IStableHash, ICustomCodec<DryadRow>, IHeapSize
{
    private readonly RowColumns _columns;

    // As the source had them. Each column's rule says what value a cell stands for.
    private readonly object?[] _cells;

    /// <summary>A row with these columns, in this order.</summary>
    /// <exception cref="ArgumentException">A name is null or occurs twice.</exception>
    public DryadRow(IEnumerable<KeyValuePair<string, object?>> cells)
    {
        ArgumentNullException.ThrowIfNull(cells);
        KeyValuePair<string, object?>[] all = [.. cells];
        _columns = RowColumns.Named(Array.ConvertAll(all, cell => cell.Key));
        _cells = Array.ConvertAll(all, cell => cell.Value is DBNull ? null : cell.Value);
    }

    internal DryadRow(RowColumns columns, object?[] cells) => (_columns, _cells) = (columns, cells);

    /// <summary>The names of its columns, in order.</summary>
    public IReadOnlyList<string> Columns => _columns.Names;

    long IHeapSize.HeapBytes => 32 + ObjectSizer.HeapBytes(_cells);

    internal RowColumns Layout => _columns;

    /// <summary>A cell's value, as the type that Describe gives for its column, or null. The name matches as a member's would.</summary>
    /// <exception cref="DryadException">There is no such column.</exception>
    public object? this[string column] => _columns.Require(column) is >= 0 and int index ? ValueAt(index) : null;

    /// <summary>A cell, converted as filling a member of that type would.</summary>
    /// <exception cref="DryadException">There is no such column, or the cell does not fit the type.</exception>
    public T Get<T>(string column) =>
        _columns.Require(column) is >= 0 and int index ? _columns[index].Get<T>(_cells[index]) : RowColumn.Of(column).Get<T>(null);

    /// <summary>A row of some of the columns, in the order given.</summary>
    /// <exception cref="DryadException">There is no such column, or one is named twice.</exception>
    public DryadRow Pick(params IReadOnlyList<string> columns)
    {
        ArgumentNullException.ThrowIfNull(columns);
        (RowColumns picked, int[] places) = _columns.Pick(columns);
        return new DryadRow(picked, Array.ConvertAll(places, place => place < 0 ? null : _columns[place].Rule.Canonical(_cells[place])));
    }

    /// <inheritdoc cref="Pick(IReadOnlyList{string})"/>
    /// <remarks>A query's lambda can list the names only for an array.</remarks>
    public DryadRow Pick(params string[] columns) => Pick((IReadOnlyList<string>)columns);

    /// <summary>Whether the rows have the same names in the same order, and equal values. Whole numbers are equal whatever their types.</summary>
    public bool Equals(DryadRow? other)
    {
        bool isEqual = other is not null && (_columns == other._columns || Columns.SequenceEqual(other.Columns));
        for (int index = 0; isEqual && index < _cells.Length; index++)
        {
            isEqual = CellEquality.AreEqual(ValueAt(index), other!.ValueAt(index));
        }

        return isEqual;
    }

    /// <inheritdoc/>
    public override bool Equals(object? obj) => Equals(obj as DryadRow);

    /// <inheritdoc/>
    public override int GetHashCode() => (int)((IStableHash)this).GetStableHash();

    /// <summary>The cells, as in { id = 1, name = bolt }.</summary>
    public override string ToString() =>
        $"{{ {string.Join(", ", Columns.Select((name, index) => $"{name} = {CellValues.Spell(ValueAt(index))}"))} }}";

    ulong IStableHash.GetStableHash()
    {
        ulong hash = 0;
        for (int index = 0; index < _cells.Length; index++)
        {
            hash = StableHash.Combine(hash, CellEquality.Hash(ValueAt(index)));
        }

        return hash;
    }

    static void ICustomCodec<DryadRow>.Write(ref MessagePackWriter writer, DryadRow value, CodecContext context)
    {
        writer.Write(value._columns.Encoded);
        foreach (object? cell in value._cells)
        {
            Codec<object?>.Write(ref writer, cell, context);
        }
    }

    static DryadRow ICustomCodec<DryadRow>.Read(ref MessagePackReader reader, CodecContext context)
    {
        RowColumns columns = RowColumns.Decode(reader.ReadBytes()!.Value);
        object?[] cells = new object?[columns.Count];
        for (int index = 0; index < cells.Length; index++)
        {
            cells[index] = Codec<object?>.Read(ref reader, context);
        }

        return new DryadRow(columns, cells);
    }

    /// <summary>
    /// The row of a source's fields. The planner knows this call, and reads a column of it without making the row. Open columns have one
    /// more cell: null, or a JSON object of the properties that they lack.
    /// </summary>
    internal static DryadRow Of(RowColumns columns, object?[] cells)
    {
        for (int index = 0; index < columns.Count; index++)
        {
            cells[index] = columns[index].IsNested ? CellValues.Plain(cells[index]) : cells[index];
        }

        return columns.IsOpen && cells.Length > columns.Count ? JsonRule.WithOthers(columns, cells) : new DryadRow(columns, cells);
    }

    internal object? ValueAt(int index) => _columns[index].Rule.Value(_cells[index]);

    internal object? StoredAt(int index) => _cells[index];

    /// <summary>For writing: a cell as the type that was found for its column, or null if the row has no column of exactly that name.</summary>
    /// <exception cref="BeyondSampleException">It is strict, since the type came from a sample, and the value is of another.</exception>
    internal T Written<T>(string column, bool isStrict) =>
        _columns.IndexOf(column) is >= 0 and int index ? _columns[index].Written<T>(_cells[index], isStrict) : default!;

    /// <summary>For writing: true, unless the row has more columns than a sample found.</summary>
    /// <exception cref="BeyondSampleException">It has.</exception>
    internal bool HasAtMost(int columns) => RowCells.AreNoOthers(_cells.Length > columns);
}
