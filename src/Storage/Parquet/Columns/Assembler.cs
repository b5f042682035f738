using System.Linq.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Puts nested values together from the columns at their leaves. The levels of the first leaf tell whether a value is null and whether
/// a list goes on; a null or an empty list has one entry in every leaf below it.
/// </summary>
internal abstract class Assembler
{
    /// <summary>The columns that are read for this value.</summary>
    public ILeaf[] Leaves { get; protected set; } = [];

    public interface ILeaf
    {
        int Definition { get; }

        /// <summary>Zero at the end of the column.</summary>
        int Repetition { get; }

        void SkipNull();

        /// <summary>Moves from the start of one row of the row group to the start of a later one.</summary>
        void SkipRows(long row, long toRow);
    }

    public static Assembler<T> For<T>(ParquetNode node, RowGroupColumns columns, BatchMemory memory)
    {
        Type value = Nullable.GetUnderlyingType(typeof(T)) ?? typeof(T);
        StandIn? standIn = node is StructNode && value == typeof(Version) ? StandIn.VersionStruct : StandIn.For(value);
        Type? item = Types.IsScalar(value) ? null : Types.ItemOf(value);
        return node switch
        {
            _ when value != typeof(T) && !(node is LeafNode { IsText: true } && Types.IsScalar(value)) => New(typeof(Optional<>), [value]),
            _ when standIn is not null => New(typeof(Replaced<,>), [value, standIn.Stored], standIn),
            LeafNode leaf => columns.Open<T>(leaf, memory),
            ListNode when item is not null && node.Leaves.Any() => New(typeof(Collection<,>), [value, item]),
            StructNode when item is null && !Types.IsScalar(value) && value != typeof(Utf8Text) => New(typeof(Struct<>), [value]),
            _ => throw new InvalidCastException(
                $"'{node.Name}' is {(node is ListNode ? "a list or a map" : "a struct")}, not {Types.Name(value == typeof(Utf8Text) ? typeof(string) : typeof(T))}."
            ),
        };

        Assembler<T> New(Type definition, Type[] types, params object[] more) =>
            Generics.New<Assembler<T>>(definition, types, [node, columns, memory, .. more]);
    }

    public static Assembler<T> ForMember<T>(Member member, ParquetNode node, RowGroupColumns columns, BatchMemory memory)
    {
        Assembler<T> value = For<T>(node, columns, memory);
        return member.InPlaceOfNull is T fallback ? new Defaulted<T>(value, node.Level, fallback) : value;
    }

    protected static T Null<T>() => default(T) is null ? default! : throw Conversion.NullFor(typeof(T));

    /// <summary>Moves past the value if it lacks this definition level.</summary>
    protected bool SkipsBelow(int level)
    {
        if (Leaves[0].Definition >= level)
        {
            return false;
        }

        foreach (ILeaf leaf in Leaves)
        {
            leaf.SkipNull();
        }

        return true;
    }

    private sealed class Optional<T> : Assembler<T?>
        where T : struct
    {
        private readonly Assembler<T> _value;
        private readonly short _level;

        public Optional(ParquetNode node, RowGroupColumns columns, BatchMemory memory)
        {
            (_value, _level) = (For<T>(node, columns, memory), node.Level);
            Leaves = _value.Leaves;
        }

        public override T? Read() => SkipsBelow(_level) ? null : _value.Read();
    }

    private sealed class Defaulted<T> : Assembler<T>
    {
        private readonly Assembler<T> _value;
        private readonly short _level;
        private readonly T _default;

        public Defaulted(Assembler<T> value, short level, T fallback) =>
            (_value, _level, _default, Leaves) = (value, level, fallback, value.Leaves);

        public override T Read() => SkipsBelow(_level) ? _default : _value.Read();
    }

    private sealed class Replaced<T, TStored> : Assembler<T>
        where TStored : class
    {
        private readonly Assembler<TStored?> _stored;
        private readonly Func<TStored, T> _restore;

        public Replaced(ParquetNode node, RowGroupColumns columns, BatchMemory memory, StandIn<T, TStored> standIn)
        {
            (_stored, _restore) = (For<TStored?>(node, columns, memory), standIn.Restore);
            Leaves = _stored.Leaves;
        }

        public override T Read() => _stored.Read() is { } stored ? _restore(stored) : Null<T>();
    }

    private sealed class Collection<T, TItem> : Assembler<T>
    {
        private readonly Func<List<TItem>, T> _collect = Collectors.For<T, TItem>()!;
        private readonly List<TItem> _items = [];
        private readonly Assembler<TItem> _item;
        private readonly ListNode _node;

        public Collection(ListNode node, RowGroupColumns columns, BatchMemory memory)
        {
            (_item, _node) = (For<TItem>(node.Item, columns, memory), node);
            Leaves = _item.Leaves;
        }

        public override T Read()
        {
            if (SkipsBelow(_node.Level))
            {
                return Null<T>();
            }

            _items.Clear();
            for (bool more = !SkipsBelow(_node.Level + 1); more; more = Leaves[0].Repetition == _node.Repeats)
            {
                _item.ReadItems(_items, _node.Repeats);
            }

            return _collect(_items);
        }
    }

    private sealed class Absent<T>(object? value) : Assembler<T>
    {
        private readonly T _value = value is null ? default! : (T)value;

        public override T Read() => _value;
    }

    /// <summary>A field that fills no member. One of its columns is read for the levels, which tell whether its struct is null.</summary>
    private sealed class Unused : Assembler
    {
        private readonly LeafAssembler<byte> _leaf;
        private readonly short _repeats = short.MaxValue;

        public Unused(ParquetNode node, RowGroupColumns columns, BatchMemory memory)
        {
            while (node is not LeafNode)
            {
                _repeats = node is ListNode list ? Math.Min(_repeats, list.Repeats) : _repeats;
                node = (node as ListNode)?.Item ?? ((StructNode)node).Fields.First(field => field.Columns.Any());
            }

            _leaf = columns.Open<byte>((LeafNode)node, memory);
            Leaves = [_leaf];
        }

        public void Skip()
        {
            do
            {
                _leaf.Skip();
            } while (_leaf.Repetition >= _repeats);
        }
    }

    private sealed class Struct<T> : Assembler<T>
    {
        private static readonly Func<Assembler[], T> Construct = Compile();

        private readonly Assembler[] _members;
        private readonly Unused? _unused;
        private readonly short _level;

        public Struct(StructNode node, RowGroupColumns columns, BatchMemory memory)
        {
            RecordMap map = RecordMap.Of(typeof(T));
            _members =
            [
                .. ColumnNames
                    .Bind(map, node.Names, $"The struct '{node.Name}' in '{columns.Uri}'", member => node.IsNullFor(map.Members[member]))
                    .Zip(
                        map.Members,
                        (place, member) =>
                            place < 0
                                ? Generics.New<Assembler>(typeof(Absent<>), [member.Type], [member.Default])
                                : Generics.Call<Assembler>(
                                    typeof(Assembler),
                                    nameof(ForMember),
                                    [member.Type],
                                    member,
                                    node.Fields[place],
                                    columns,
                                    memory
                                )
                    ),
            ];
            Leaves = [.. _members.SelectMany(member => member.Leaves)];
            if (Leaves.Length == 0)
            {
                _unused = node.Columns.Any() ? new(node, columns, memory) : throw new InvalidCastException($"'{node.Name}' has no fields.");
                Leaves = _unused.Leaves;
            }

            _level = node.Level;
        }

        public override T Read()
        {
            if (SkipsBelow(_level))
            {
                return Null<T>();
            }

            _unused?.Skip();
            return Construct(_members);
        }

        private static Func<Assembler[], T> Compile()
        {
            RecordMap map = RecordMap.Of(typeof(T));
            ParameterExpression members = Expression.Parameter(typeof(Assembler[]));
            Expression[] values =
            [
                .. map.Members.Select(
                    (member, i) =>
                        Expression.Call(
                            Expression.Convert(
                                Expression.ArrayIndex(members, Expression.Constant(i)),
                                typeof(Assembler<>).MakeGenericType(member.Type)
                            ),
                            nameof(Read),
                            null
                        )
                ),
            ];
            return Expression.Lambda<Func<Assembler[], T>>(map.Construct(values), members).Compile();
        }
    }
}

internal abstract class Assembler<T> : Assembler
{
    public abstract T Read();

    /// <summary>Adds a list's next item, and may add those after it that have the list's repetition level.</summary>
    public virtual void ReadItems(List<T> items, int repetition) => items.Add(Read());
}
