using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage.Mapping;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>Gathers a batch of one column's levels and encoded values.</summary>
internal sealed class LeafShredder<T, TStored> : Shredder<T>, Shredder.ILeaf
    where TStored : unmanaged
{
    private readonly List<short> _definitions = [];
    private readonly List<short> _repetitions = [];
    private readonly List<TStored> _values = [];
    private readonly TimeKinds _kinds = new();
    private readonly Func<T, TStored> _encode;
    private readonly BatchMemory _memory;
    private readonly Place _place;
    private readonly short _level;

    // The keys of the current map, if storing can round two of them to one.
    private readonly HashSet<Int128>? _keys;

    public LeafShredder(Place place, LeafEncoder<T, TStored> encoder)
    {
        (_encode, _level, _memory, Leaves) = (encoder.Encode, place.Level, place.Memory, [this]);
        _place = place;
        _keys = place.IsKey && default(T) is DateTime or DateTimeOffset or TimeOnly or decimal ? [] : null;
        Node = new PrimitiveNode(place.Name, place.Repetition, encoder.Logical, encoder.Physical, encoder.Length);
    }

    public override void Add(T value, short repetition)
    {
        bool isNull = MemberValues.IsNull(value);
        AddLevels(isNull ? (short)(_level - 1) : _level, repetition);
        if (!isNull)
        {
            _values.Add(_encode(value));
            if (_keys is not null)
            {
                RequireNewKey(_keys, _values[^1], repetition);
            }
        }

        AddKinds(new ReadOnlySpan<T>(in value));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void AddRows(ReadOnlySpan<T> rows)
    {
        int count = _values.Count;
        CollectionsMarshal.SetCount(_values, count + rows.Length);
        CollectionsMarshal.SetCount(_definitions, _definitions.Count + rows.Length);
        Span<TStored> values = CollectionsMarshal.AsSpan(_values);
        Span<short> definitions = CollectionsMarshal.AsSpan(_definitions)[^rows.Length..];
        definitions.Fill(_level);
        for (int row = 0; row < rows.Length; row++)
        {
            if (MemberValues.IsNull(rows[row]))
            {
                definitions[row]--;
            }
            else
            {
                values[count++] = _encode(rows[row]);
            }
        }

        CollectionsMarshal.SetCount(_values, count);
        _memory.Bytes += rows.Length * Unsafe.SizeOf<TStored>();
        AddKinds(rows);
    }

    void ILeaf.AddNull(short definition, short repetition) => AddLevels(definition, repetition);

    public ColumnContent Judge() => ColumnSample.Judge<TStored>(CollectionsMarshal.AsSpan(_values));

    public void Flush(ColumnWriter writer, TimeKinds kinds)
    {
        // The library wants values also for a batch of nulls.
        _values.Add(default);
        ((ColumnWriter<TStored>)writer).WriteBatch(
            _definitions.Count,
            CollectionsMarshal.AsSpan(_definitions),
            _place.Repeats > 0 ? CollectionsMarshal.AsSpan(_repetitions) : default,
            CollectionsMarshal.AsSpan(_values)
        );
        kinds.Add(_kinds);
        _definitions.Clear();
        _repetitions.Clear();
        _values.Clear();
        _kinds.Clear();
    }

    private unsafe void RequireNewKey(HashSet<Int128> keys, TStored key, short repetition)
    {
        if (repetition < _place.Repeats)
        {
            keys.Clear();
        }

        if (
            !keys.Add(
                key is FixedLenByteArray bytes ? Unsafe.ReadUnaligned<Int128>((void*)bytes.Pointer) : Unsafe.As<TStored, long>(ref key)
            )
        )
        {
            throw new DryadException(
                "Cannot write a dictionary to Parquet: two of its keys are the same once times are cut to microseconds and decimals are "
                    + "rounded. Select its pairs into a list."
            );
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void AddKinds(ReadOnlySpan<T> values)
    {
        for (int start = 0, end = 1; typeof(T) == typeof(DateTime) && start < values.Length; end++)
        {
            DateTimeKind kind = ((DateTime)(object)values[start]!).Kind;
            if (end == values.Length || ((DateTime)(object)values[end]!).Kind != kind)
            {
                _kinds.Add(kind, end - start);
                start = end;
            }
        }
    }

    private void AddLevels(short definition, short repetition)
    {
        _definitions.Add(definition);
        if (_place.Repeats > 0)
        {
            _repetitions.Add(repetition);
        }

        _memory.Bytes += Unsafe.SizeOf<TStored>();
    }
}
