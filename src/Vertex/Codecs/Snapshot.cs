using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The state of a value at one moment: a shallow copy of it and of each mutable object near it. Unlike a codec it takes cycles and handles,
/// and costs nothing to set up.
/// </summary>
internal sealed class Snapshot
{
    private const int MostObjects = 256;

    private static readonly TypeCache<FieldInfo[]> Fields = new(type =>
        Array.FindAll(type.InstanceFields(), field => !field.FieldType.IsPointer && !field.FieldType.IsFunctionPointer)
    );

    private readonly OrderedDictionary<object, object> _copies = new(ReferenceEqualityComparer.Instance);

    public Snapshot(object? value)
    {
        Original = value;
        Add(value);
        for (int next = 0; next < _copies.Count; next++)
        {
            Rewrite(_copies.GetAt(next).Value, Add);
        }
    }

    public object? Original { get; }

    /// <summary>The size of the arrays of numbers that were copied.</summary>
    public long Bytes { get; private set; }

    public bool HasChanged()
    {
        foreach ((object original, object copy) in _copies)
        {
            if (!AreAlike(original, copy))
            {
                return true;
            }
        }

        return false;
    }

    /// <summary>The value as it was. The snapshot is used up.</summary>
    public object? Copy()
    {
        foreach (object copy in _copies.Values)
        {
            Rewrite(copy, CopyOf);
        }

        return CopyOf(Original);
    }

    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = nameof(MemberwiseClone))]
    private static extern object ShallowCopy(object value);

    private static bool CanChange(object value) =>
        value is not (string or Delegate)
        && TypeSurvey.Of(value.GetType()) is { IsImmutable: false, Shape: not (RefusedShape or SequenceShape) }
        && !value.GetType().HasFinalizer()
        && SharedInstances.IdOf(value) == 0;

    private static bool IsOfNumbers(Array array) => array.GetType().GetElementType()!.IsPrimitive;

    private static ReadOnlySpan<byte> BytesOf(Array array) =>
        MemoryMarshal.CreateReadOnlySpan(ref MemoryMarshal.GetArrayDataReference(array), Buffer.ByteLength(array));

    /// <summary>Passes each reference that an object or a boxed struct holds through a function.</summary>
    private static void Rewrite(object holder, Func<object?, object?> replace)
    {
        if (holder is object?[] items)
        {
            for (int i = 0; i < items.Length; i++)
            {
                items[i] = replace(items[i]);
            }
        }

        foreach (FieldInfo field in Fields[holder.GetType()])
        {
            if (!Codec.IsImmutable(field.FieldType) && field.GetValue(holder) is { } part)
            {
                if (field.FieldType.IsValueType)
                {
                    Rewrite(part, replace);
                }

                field.SetValue(holder, field.FieldType.IsValueType ? part : replace(part));
            }
        }
    }

    private static bool AreAlike(object original, object copy) =>
        (original, copy) switch
        {
            (Array left, Array right) when IsOfNumbers(left) => BytesOf(left).SequenceEqual(BytesOf(right)),
            (Array left, Array right) => left.Cast<object>().Zip(right.Cast<object>(), AreSame).All(same => same),
            _ => Array.TrueForAll(Fields[original.GetType()], field => AreSame(field.GetValue(original), field.GetValue(copy))),
        };

    private static bool AreSame(object? left, object? right) =>
        left == right
        || (
            left is ValueType
            && left.GetType() == right?.GetType()
            && (TypeShape.Of(left.GetType()) is RawShape ? RuntimeHelpers.Equals(left, right) : AreAlike(left, right))
        );

    private object? CopyOf(object? value) => value is not null && _copies.TryGetValue(value, out object? copy) ? copy : value;

    private object? Add(object? value)
    {
        if (value is not null && _copies.Count < MostObjects && !_copies.ContainsKey(value) && CanChange(value))
        {
            _copies.Add(value, ShallowCopy(value));
            Bytes += value is Array array && IsOfNumbers(array) ? Buffer.ByteLength(array) : 0;
        }

        return value;
    }
}
