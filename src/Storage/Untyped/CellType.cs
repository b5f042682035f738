using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

internal enum CellKind
{
    /// <summary>No value but null has been seen.</summary>
    Unknown,
    Scalar,
    Struct,
    List,
    Map,

    /// <summary>Values of kinds that no one type holds.</summary>
    Mixed,
}

internal sealed record CellField(string Name, CellType Type);

/// <summary>The type of a column's values, as plain data.</summary>
/// <param name="Kind">What sort of type it is.</param>
/// <param name="HasNulls">Whether a value is, or may be, null or absent.</param>
internal sealed record CellType(CellKind Kind, bool HasNulls = false)
{
    /// <summary>Beyond this many, the names of a nested object are taken for data, as the keys of a map are.</summary>
    private const int MostNestedFields = 256;
    private const int MostColumns = 16_384;

    public static CellType None { get; } = new(CellKind.Unknown);

    public static CellType Null { get; } = new(CellKind.Unknown, HasNulls: true);

    public Type? Scalar { get; private init; }

    /// <summary>What the numbers that were looked at rule out, should the column need another type.</summary>
    public NumberLoss Loss { get; private init; }

    /// <summary>Those of a struct. A list has one for its items, and a map two for its keys and values.</summary>
    public CellField[] Fields { get; init; } = [];

    /// <summary>The type of the values that a row's indexer gives.</summary>
    public Type ValueType =>
        Kind switch
        {
            CellKind.Scalar => HasNulls ? OrNull(Scalar!) : Scalar!,
            CellKind.Struct => typeof(DryadRow),
            CellKind.List => typeof(object[]),
            CellKind.Map => typeof(Dictionary<object, object>),
            CellKind.Unknown => typeof(string),
            _ => typeof(object),
        };

    public static CellType Of(Type scalar, bool hasNulls = false) => new(CellKind.Scalar, hasNulls) { Scalar = scalar };

    /// <summary>A type that a file declares. Its values have not been looked at, so any of them may be one that another type would change.</summary>
    public static CellType Declared(Type scalar, bool hasNulls) =>
        Of(scalar, hasNulls) with
        {
            Loss =
                Types.IsFloat(scalar) ? NumberLoss.InDecimal
                : scalar == typeof(long) || scalar == typeof(ulong) || scalar == typeof(decimal) ? NumberLoss.InDouble
                : NumberLoss.None,
        };

    /// <summary>The type of a single value. The types of the program, its enums too, are written as their text in every format.</summary>
    public static CellType OfSingle(object value) =>
        new(CellKind.Scalar)
        {
            Scalar = value.GetType().IsFramework() && value is not Enum ? value.GetType() : typeof(string),
            Loss = NumberLosses.Of(value),
        };

    public static CellType Struct(IEnumerable<CellField> fields, bool hasNulls = false) =>
        new(CellKind.Struct, hasNulls) { Fields = [.. fields] };

    public static CellType List(CellType item, bool hasNulls = false) => new(CellKind.List, hasNulls) { Fields = [new("Item", item)] };

    public static CellType Map(CellType key, CellType value, bool hasNulls = false) =>
        new(CellKind.Map, hasNulls) { Fields = [new("Key", key), new("Value", value)] };

    /// <summary>The type of some rows, of which a null has no cells. Its fields are all their columns, as they first occur.</summary>
    public static IEnumerable<CellType> OfRows(IEnumerable<DryadRow?> rows, int partition)
    {
        yield return rows.Aggregate(None, (type, row) => row is null || type.Holds(row) ? type : type.Widen(OfValue(row), isRow: true));
    }

    public static Type OrNull(Type type) => type.IsValueType ? typeof(Nullable<>).MakeGenericType(type) : type;

    /// <summary>The narrowest type that holds the values of both. A row, unlike a nested object, never becomes a map.</summary>
    public CellType Widen(CellType other, bool isRow = false)
    {
        CellType wider =
            other.Kind == CellKind.Unknown ? this
            : Kind == CellKind.Unknown ? other
            : (Kind, other.Kind) switch
            {
                (CellKind.Scalar, CellKind.Scalar) => Scalar == other.Scalar && Covers(other.Loss) ? this
                : Wider(Scalar!, other.Scalar!, Loss | other.Loss) is { } type ? Of(type) with { Loss = Loss | other.Loss }
                : new(CellKind.Mixed),
                (CellKind.Struct, CellKind.Struct) => Union(other, isRow),
                (CellKind.Struct, CellKind.Map) or (CellKind.Map, CellKind.Struct) => AsMap().Widen(other.AsMap()),
                _ when Kind == other.Kind => this with
                {
                    Fields = [.. Fields.Zip(other.Fields, (mine, its) => mine with { Type = mine.Type.Widen(its.Type) })],
                },
                _ => new(CellKind.Mixed),
            };
        return wider.HasNulls == (HasNulls || other.HasNulls) ? wider : wider with { HasNulls = HasNulls || other.HasNulls };
    }

    public bool Equals(CellType? other) =>
        other is not null
        && (Kind, HasNulls, Scalar, Loss) == (other.Kind, other.HasNulls, other.Scalar, other.Loss)
        && Fields.SequenceEqual(other.Fields);

    public override int GetHashCode() => HashCode.Combine(Kind, Scalar);

    private static CellType OfValue(object? value) =>
        CellValues.Plain(value) switch
        {
            null => Null,
            DryadRow row => Struct(row.Columns.Select((name, index) => new CellField(name, OfValue(row.ValueAt(index))))),
            Dictionary<object, object?> map => Map(OfValues(map.Keys), OfValues(map.Values)),
            object?[] items => List(OfValues(items)),
            var single => OfSingle(single),
        };

    private static CellType OfValues(IEnumerable<object?> values) => values.Aggregate(None, (type, value) => type.Widen(OfValue(value)));

    private static Type? Wider(Type one, Type other, NumberLoss loss)
    {
        Type[] both = [one, other];
        Type[] times = [typeof(DateOnly), typeof(DateTime), typeof(DateTimeOffset)];
        return one == other ? one
            : Array.TrueForAll(both, times.Contains) ? times.Last(both.Contains)
            : both.Contains(typeof(string)) && Array.Exists(both, times.Contains) ? typeof(string)
            : !Array.TrueForAll(both, Types.IsNumber) ? null
            : Array.Exists(both, Types.IsFloat) && !loss.HasFlag(NumberLoss.InDouble) ? typeof(double)
            : loss.HasFlag(NumberLoss.InDecimal) ? null
            : Array.TrueForAll(both, type => Type.GetTypeCode(type) is >= TypeCode.SByte and <= TypeCode.Int64) ? typeof(long)
            : typeof(decimal);
    }

    private bool Covers(NumberLoss loss) => (loss & ~Loss) == 0;

    /// <summary>A quick test that nearly every row passes, for which nothing is allocated but its values.</summary>
    private bool Holds(DryadRow row)
    {
        bool holds = Kind == CellKind.Struct && Fields.Length == row.Columns.Count;
        for (int index = 0; holds && index < Fields.Length; index++)
        {
            (string name, CellType type) = Fields[index];
            holds =
                name == row.Layout[index].Name
                && (
                    row.ValueAt(index) is { } value ? value.GetType() == type.Scalar && type.Covers(NumberLosses.Of(value)) : type.HasNulls
                );
        }

        return holds;
    }

    private CellType AsMap() =>
        Kind == CellKind.Map ? this : Map(Of(typeof(string)), Fields.Aggregate(None, (type, field) => type.Widen(field.Type)), HasNulls);

    private CellType Union(CellType other, bool isRow)
    {
        Dictionary<string, CellType> added = other.Fields.ToDictionary(field => field.Name, field => field.Type);
        CellField[] known = Array.ConvertAll(
            Fields,
            field => field with { Type = field.Type.Widen(added.Remove(field.Name, out CellType? its) ? its : Null) }
        );
        CellType union = Struct(
            [
                .. known,
                .. other.Fields.Where(field => added.ContainsKey(field.Name)).Select(field => field with { Type = field.Type.Widen(Null) }),
            ]
        );
        return !isRow ? (union.Fields.Length > MostNestedFields ? union.AsMap() : union)
            : union.Fields.Length <= MostColumns ? union
            : throw new DryadException(
                $"The rows have more than {MostColumns:N0} different columns, which is the limit. If their names are data, keep them in a dictionary."
            );
    }
}
