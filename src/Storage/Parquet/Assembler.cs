using System.Linq.Expressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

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
        short Definition { get; }

        /// <summary>Zero at the end of the column.</summary>
        short Repetition { get; }

        void SkipNull();
    }

    public static Assembler<T> For<T>(ParquetNode node, RowGroupColumns columns) => (Assembler<T>)For(typeof(T), node, columns);

    protected static Assembler For(Type type, ParquetNode node, RowGroupColumns columns)
    {
        Type value = Nullable.GetUnderlyingType(type) ?? type;
        Type? item = Types.IsScalar(value) ? null : Types.ItemOf(value);
        return node switch
        {
            _ when value != type => New(typeof(Optional<>), value),
            LeafNode when Types.IsScalar(value) => New(typeof(Leaf<>), value),
            ListNode when item is not null => New(typeof(Collection<,>), value, item),
            StructNode when item is null && !Types.IsScalar(value) => New(typeof(Struct<>), value),
            _ => throw new InvalidCastException(
                $"'{node.Name}' is {node switch { ListNode => "a list or a map", StructNode => "a struct", _ => "a single value" }}, "
                    + $"not {Types.Name(type)}."
            ),
        };

        Assembler New(Type definition, params Type[] types) => Generics.New<Assembler>(definition, types, node, columns);
    }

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

    private static T Null<T>() => typeof(T).IsValueType ? throw Conversion.NullFor(typeof(T)) : default!;

    private sealed class Optional<T> : Assembler<T?>
        where T : struct
    {
        private readonly Assembler<T> _value;
        private readonly short _level;

        public Optional(ParquetNode node, RowGroupColumns columns)
        {
            (_value, _level) = (For<T>(node, columns), node.Level);
            Leaves = _value.Leaves;
        }

        public override T? Read() => SkipsBelow(_level) ? null : _value.Read();
    }

    private sealed class Leaf<T> : Assembler<T>, ILeaf
    {
        private const int BufferedLevels = 512;

        private readonly short[] _definitions = new short[BufferedLevels];
        private readonly short[] _repetitions = new short[BufferedLevels];
        private readonly T[] _values = new T[BufferedLevels];
        private readonly LeafDecoder<T> _decoder;
        private readonly ColumnReader _reader;
        private readonly short _level;
        private int _count;
        private int _next;
        private int _nextValue;

        public Leaf(LeafNode node, RowGroupColumns columns) =>
            (_decoder, _reader, _level, Leaves) = (columns.Decoder<T>(node), columns.Open(node), node.Level, [this]);

        public short Definition => HasMore() ? _definitions[_next] : throw new InvalidDataException("A column ends early.");

        public short Repetition => HasMore() ? _repetitions[_next] : (short)0;

        public void SkipNull() =>
            _next = Definition < _level ? _next + 1 : throw new InvalidDataException("The columns of a struct disagree.");

        public override T Read()
        {
            bool present = Definition == _level;
            _next++;
            return present ? _values[_nextValue++] : Null<T>();
        }

        private bool HasMore()
        {
            while (_next == _count && _reader.HasNext)
            {
                (_count, _next, _nextValue) = (_decoder.Read(_reader, _definitions, _repetitions, _values).Levels, 0, 0);
            }

            return _next < _count;
        }
    }

    private sealed class Collection<T, TItem> : Assembler<T>
    {
        private readonly Func<List<TItem>, T> _collect = NestedTypes.Collector<T, TItem>()!;
        private readonly List<TItem> _items = [];
        private readonly Assembler<TItem> _item;
        private readonly ListNode _node;

        public Collection(ListNode node, RowGroupColumns columns)
        {
            (_item, _node) = (For<TItem>(node.Item, columns), node);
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
                _items.Add(_item.Read());
            }

            return _collect(_items);
        }
    }

    private sealed class Absent<T> : Assembler<T>
    {
        public override T Read() => default!;
    }

    private sealed class Struct<T> : Assembler<T>
    {
        private static readonly Func<Assembler[], T> Construct = Compile();

        private readonly Assembler[] _members;
        private readonly short _level;

        public Struct(StructNode node, RowGroupColumns columns)
        {
            RecordMap map = RecordMap.Of(typeof(T));
            string where = $"The struct '{node.Name}' in '{columns.Uri}'";
            _members =
            [
                .. ColumnNames
                    .Bind(map, node.Names, where)
                    .Zip(
                        map.Members,
                        (place, member) =>
                            place < 0
                                ? Generics.New<Assembler>(typeof(Absent<>), [member.Type])
                                : For(member.Type, node.Fields[place], columns)
                    ),
            ];
            _level = node.Level;
            Leaves = _members.SelectMany(member => member.Leaves).ToArray() is [_, ..] leaves
                ? leaves
                : throw ColumnNames.NoColumn(map.Members[0], node.Names, where);
        }

        public override T Read() => SkipsBelow(_level) ? Null<T>() : Construct(_members);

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
}
