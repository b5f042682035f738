using System.Collections.Immutable;
using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>Takes values apart into the columns at their leaves, with the levels that let a reader put them together again.</summary>
internal abstract class Shredder
{
    public Node Node { get; protected init; } = null!;

    public ILeaf[] Leaves { get; protected init; } = [];

    public interface ILeaf
    {
        void AddNull(short definition, short repetition);

        /// <summary>What the values that were added say of the column.</summary>
        ColumnContent Judge();

        /// <summary>Passes on what was added.</summary>
        void Flush(ColumnWriter writer, TimeKinds kinds);
    }

    /// <summary>The shredder of an element, whose node is the root of a file's schema.</summary>
    public static Shredder<T> ForRows<T>(Member[] members, BatchMemory memory) =>
        new Struct<T>(new Place("schema", false, 0, 0, null, memory), members);

    private static Shredder For(Type type, Place place)
    {
        Type value = Nullable.GetUnderlyingType(type) ?? type;
        if (value != type)
        {
            return Generics.New<Shredder>(typeof(Optional<>), [value], place);
        }

        if (StandIn.For(type) is { } standIn)
        {
            return Generics.New<Shredder>(typeof(Replaced<,>), [type, standIn.Stored], place, standIn);
        }

        if (Types.IsScalar(type) || type == typeof(Utf8Text))
        {
            LeafEncoder encoder = LeafEncoder.For(type, place.ColumnType, place.Memory.Arena);
            return Generics.New<Shredder>(typeof(LeafShredder<,>), encoder.GetType().GenericTypeArguments, place, encoder);
        }

        return Types.ItemOf(type) is { } item
            ? Generics.New<Shredder>(typeof(Collection<,>), [type, item], place)
            : Generics.New<Shredder>(typeof(Struct<>), [type], place, RecordMap.Readable(type));
    }

    private protected void AddNull(int definition, short repetition)
    {
        foreach (ILeaf leaf in Leaves)
        {
            leaf.AddNull((short)definition, repetition);
        }
    }

    /// <summary>Where a value stands in the schema. Level is the definition level at which it is not null.</summary>
    public sealed record Place(string Name, bool IsOptional, short Level, short Repeats, string? ColumnType, BatchMemory Memory)
    {
        /// <summary>Whether this is the repeated group of a map, whose first field is never null.</summary>
        public bool IsEntry { get; init; }

        public bool IsKey { get; init; }

        public Repetition Repetition =>
            IsEntry ? Repetition.Repeated
            : IsOptional ? Repetition.Optional
            : Repetition.Required;

        public Place Child(string name, bool isOptional, string? columnType) =>
            new(name, isOptional, (short)(Level + (isOptional ? 1 : 0)), Repeats, columnType, Memory);
    }

    private static bool CanBeNull(Type type) => !type.IsValueType || Nullable.GetUnderlyingType(type) is not null;

    private sealed class Optional<T> : Shredder<T?>
        where T : struct
    {
        private readonly Shredder<T> _value;
        private readonly short _level;
        private T[] _run = [];

        public Optional(Place place)
        {
            (_value, _level) = ((Shredder<T>)For(typeof(T), place), place.Level);
            (Node, Leaves) = (_value.Node, _value.Leaves);
        }

        public override void Add(T? value, short repetition)
        {
            if (value is { } present)
            {
                _value.Add(present, repetition);
            }
            else
            {
                AddNull(_level - 1, repetition);
            }
        }

        /// <summary>Passes on each run of values between nulls at once.</summary>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override void AddRows(ReadOnlySpan<T?> rows)
        {
            Span<T> run = _run = _run.Length < rows.Length ? new T[rows.Length] : _run;
            int length = 0;
            foreach (ref readonly T? row in rows)
            {
                if (row.HasValue)
                {
                    run[length++] = row.GetValueOrDefault();
                    continue;
                }

                if (length > 0)
                {
                    _value.AddRows(run[..length]);
                    length = 0;
                }

                AddNull(_level - 1, 0);
            }

            _value.AddRows(run[..length]);
            if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
            {
                run.Clear();
            }
        }
    }

    private sealed class Replaced<T, TStored> : Shredder<T>
        where TStored : class
    {
        private readonly Shredder<TStored?> _stored;
        private readonly Func<T, TStored> _store;

        public Replaced(Place place, StandIn<T, TStored> standIn)
        {
            (_stored, _store) = ((Shredder<TStored?>)For(typeof(TStored), place), standIn.Store);
            (Node, Leaves) = (_stored.Node, _stored.Leaves);
        }

        public override void Add(T value, short repetition) => _stored.Add(value is null ? null : _store(value), repetition);
    }

    private sealed class Collection<T, TItem> : Shredder<T>
        where T : IEnumerable<TItem>
    {
        private readonly Shredder<TItem> _item;
        private readonly short _level;
        private readonly short _repeats;
        private Type _lastType = typeof(T);

        public Collection(Place place)
        {
            (_level, _repeats) = (place.Level, (short)(place.Repeats + 1));
            Place repeated = place with { Level = (short)(_level + 1), Repeats = _repeats };
            bool isMap = Collectors.IsMap(typeof(T));
            _item =
                (Shredder<TItem>)
                    For(
                        typeof(TItem),
                        isMap
                            ? repeated with
                            {
                                Name = "key_value",
                                IsEntry = true,
                            }
                            : repeated.Child("element", CanBeNull(typeof(TItem)), place.ColumnType)
                    );
            Leaves = _item.Leaves;
            Node = isMap
                ? new GroupNode(place.Name, place.Repetition, [_item.Node], LogicalType.Map())
                : new GroupNode(
                    place.Name,
                    place.Repetition,
                    [new GroupNode("list", Repetition.Repeated, [_item.Node])],
                    LogicalType.List()
                );
        }

        public override void Add(T value, short repetition)
        {
            if (value is ImmutableArray<TItem> { IsDefault: true } or ArraySegment<TItem> { Array: null })
            {
                throw new DryadException(
                    $"Cannot write a default {Types.Name(typeof(T))} to Parquet. Make it empty, or nullable and null."
                );
            }

            // An interface stands for items alone, whatever holds them.
            if (!typeof(T).IsInterface && value?.GetType() is { } type && type != _lastType)
            {
                _lastType = NestedTypes.HasMoreThanItems(type)
                    ? throw ReadBack.Subclass(typeof(T), type, "Select its members and its items into a record.")
                    : type;
            }

            bool isEmpty = true;
            foreach (TItem item in (IEnumerable<TItem>?)value ?? [])
            {
                _item.Add(item, isEmpty ? repetition : _repeats);
                isEmpty = false;
            }

            if (isEmpty)
            {
                AddNull(value is null ? _level - 1 : _level, repetition);
            }
        }
    }

    private sealed class Field<T, TValue> : Shredder<T>
    {
        private readonly MemberReader<T, TValue> _member;
        private readonly Shredder<TValue> _value;
        private TValue[] _values = [];

        public Field(Member member, int index, Place place)
        {
            (_member, _value) = (new(member, index), (Shredder<TValue>)For(typeof(TValue), place));
            (Node, Leaves) = (_value.Node, _value.Leaves);
        }

        public override void Add(T value, short repetition) => _value.Add(_member.Read(in value), repetition);

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override void AddRows(ReadOnlySpan<T> rows)
        {
            _values = _values.Length < rows.Length ? new TValue[rows.Length] : _values;
            Span<TValue> values = _values.AsSpan(0, rows.Length);
            for (int row = 0; row < values.Length; row++)
            {
                values[row] = _member.Read(in rows[row]);
            }

            _value.AddRows(values);
            if (RuntimeHelpers.IsReferenceOrContainsReferences<TValue>())
            {
                values.Clear();
            }
        }
    }

    private sealed class Struct<T> : Shredder<T>
    {
        private readonly Action<T>? _check = MemberValues.Is<T>() ? null : ReadBack.RowCheck<T>();
        private readonly Shredder<T>[] _fields;
        private readonly Place _place;

        public Struct(Place place, Member[] members)
        {
            _place = place;
            _fields =
            [
                .. members.Select(
                    (member, index) =>
                    {
                        string name = place.IsEntry ? member.Name.ToLowerInvariant() : member.Column;
                        bool isKey = place.IsEntry && name == "key";
                        Place child = place.Child(name, CanBeNull(member.Type) && !isKey, member.ColumnType) with { IsKey = isKey };
                        return Generics.New<Shredder<T>>(
                            typeof(Field<,>),
                            [typeof(T), MemberValues.TypeIn<T>(member, index)],
                            member,
                            index,
                            child
                        );
                    }
                ),
            ];
            Leaves = [.. _fields.SelectMany(field => field.Leaves)];
            Node = new GroupNode(place.Name, place.Repetition, Array.ConvertAll(_fields, field => field.Node));
        }

        public override void Add(T value, short repetition)
        {
            if (value is null && _place.IsOptional)
            {
                AddNull(_place.Level - 1, repetition);
                return;
            }

            _check?.Invoke(value);
            foreach (Shredder<T> field in _fields)
            {
                field.Add(value, repetition);
            }
        }

        public override void AddRows(ReadOnlySpan<T> rows)
        {
            if (_place.IsOptional)
            {
                base.AddRows(rows);
                return;
            }

            for (int row = 0; _check is not null && row < rows.Length; row++)
            {
                _check(rows[row]);
            }

            foreach (Shredder<T> field in _fields)
            {
                field.AddRows(rows);
            }
        }
    }
}

internal abstract class Shredder<T> : Shredder
{
    public abstract void Add(T value, short repetition);

    /// <summary>Adds values that each start a row, a column at a time where it can.</summary>
    public virtual void AddRows(ReadOnlySpan<T> rows)
    {
        foreach (T value in rows)
        {
            Add(value, 0);
        }
    }
}
