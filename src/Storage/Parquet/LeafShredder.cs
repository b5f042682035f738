using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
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
        AddLevels(value is null ? (short)(_level - 1) : _level, repetition);
        if (value is not null)
        {
            _values.Add(_encode(value));
            if (_keys is not null)
            {
                RequireNewKey(_keys, _values[^1], repetition);
            }
        }

        if (typeof(T) == typeof(DateTime))
        {
            _kinds.Add(Unsafe.As<T, DateTime>(ref value).Kind, 1);
        }
    }

    void ILeaf.AddNull(short definition, short repetition) => AddLevels(definition, repetition);

    public void Flush(ColumnWriter writer, TimeKinds kinds)
    {
        // The library wants values also for a batch of nulls.
        _values.Add(default);
        ((ColumnWriter<TStored>)writer).WriteBatch(
            _definitions.Count,
            CollectionsMarshal.AsSpan(_definitions),
            CollectionsMarshal.AsSpan(_repetitions),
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

    private void AddLevels(short definition, short repetition)
    {
        _definitions.Add(definition);
        _repetitions.Add(repetition);
        _memory.Bytes += Unsafe.SizeOf<TStored>();
    }
}
