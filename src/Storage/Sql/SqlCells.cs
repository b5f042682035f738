using System.Data.Common;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>Fills one member from a column. What does not fit the member throws what <see cref="Conversion.IsMisfit"/> accepts.</summary>
internal abstract class SqlCells
{
    public static SqlCells For(Member member, TextArena arena) =>
        member.Type == member.ValueType
            ? Generics.New<SqlCells>(typeof(PlainCells<>), [member.FieldType], arena)
            : Generics.New<SqlCells>(typeof(NullableCells<>), [member.ValueType], arena);

    public abstract void Read(DbDataReader reader, int column, int row);

    /// <summary>
    /// Our own conversion from the stored type if there is one, since a provider's may round or guess; else the provider's.
    /// </summary>
    private static Func<DbDataReader, int, T> Getter<TStored, T>(TextArena arena)
    {
        if (typeof(TStored) == typeof(string) && Conversion.Find<Utf8Text, T>() is { } parse)
        {
            return (reader, column) => One(parse, arena.Add(reader.GetString(column)));
        }

        return Conversion.Find<TStored, T>() is { } convert ? (reader, column) => One(convert, reader.GetFieldValue<TStored>(column))
            : typeof(T) == typeof(Utf8Text)
                ? (Func<DbDataReader, int, T>)
                    (object)new Func<DbDataReader, int, Utf8Text>((reader, column) => arena.Add(reader.GetString(column)))
            : typeof(TStored) == typeof(byte[]) && typeof(T) == typeof(Guid) ? (reader, column) => reader.GetFieldValue<T>(column)
            : throw new InvalidCastException($"It holds {Types.Name(typeof(TStored))}.");
    }

    private static T One<TStored, T>(Conversion<TStored, T> convert, TStored stored)
    {
        T value = default!;
        convert(new ReadOnlySpan<TStored>(in stored), new Span<T>(ref value));
        return value;
    }

    private abstract class Cells<T>(TextArena arena) : SqlCells
    {
        private readonly Dictionary<Type, Func<DbDataReader, int, T>> _getters = [];
        private (Type? Type, Func<DbDataReader, int, T> Get) _latest;

        protected TextArena Arena => arena;

        // In SQLite each value has its own type.
        protected T Get(DbDataReader reader, int column)
        {
            Type stored = reader.GetFieldType(column);
            if (stored != _latest.Type)
            {
                _latest = (
                    stored,
                    _getters[stored] =
                        _getters.GetValueOrDefault(stored)
                        ?? Generics.Call<Func<DbDataReader, int, T>>(typeof(SqlCells), nameof(Getter), [stored, typeof(T)], arena)
                );
            }

            return _latest.Get(reader, column);
        }
    }

    private sealed class PlainCells<T>(TextArena arena) : Cells<T>(arena), IBatchColumn<T>
    {
        public T[] Values { get; } = new T[BatchColumn.Rows];

        public override void Read(DbDataReader reader, int column, int row) =>
            Values[row] =
                !reader.IsDBNull(column) ? Get(reader, column)
                : typeof(T).IsValueType && typeof(T) != typeof(Utf8Text) ? throw Conversion.NullFor(typeof(T))
                : default!;
    }

    private sealed class NullableCells<T>(TextArena arena) : Cells<T>(arena), IBatchColumn<T?>
        where T : struct
    {
        private readonly Conversion<Utf8Text, T?>? _parse = Conversion.Find<Utf8Text, T?>();

        public T?[] Values { get; } = new T?[BatchColumn.Rows];

        public override void Read(DbDataReader reader, int column, int row) =>
            Values[row] =
                reader.IsDBNull(column) ? null
                : _parse is not null && reader.GetFieldType(column) == typeof(string) ? One(_parse, Arena.Add(reader.GetString(column)))
                : Get(reader, column);
    }
}
