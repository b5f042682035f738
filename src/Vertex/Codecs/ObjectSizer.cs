using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>For an object that knows better than <see cref="ObjectSizer"/> how much of the heap it keeps alive, itself included.</summary>
internal interface IHeapSize
{
    long HeapBytes { get; }
}

/// <summary>Estimates how much of the heap a value keeps alive. Long arrays are sampled, and very large graphs are cut short.</summary>
internal static class ObjectSizer
{
    private const int HeaderBytes = 16;
    private const int MinObjectBytes = 24;
    private const int Samples = 32;
    private const int MaxVisits = 100_000;

    private static readonly TypeCache<Layout> Layouts = new(type => new Layout(type));

    /// <summary>The bytes of the objects that can be reached from a value. A struct itself does not count.</summary>
    public static long HeapBytes<T>(T value) =>
        !RuntimeHelpers.IsReferenceOrContainsReferences<T>() || value is null ? 0
        : value is string text ? StringBytes(text)
        : Measure(value, isBoxed: !typeof(T).IsValueType);

    private static long StringBytes(string text) => text.Length == 0 ? 0 : Align(22 + (2L * text.Length));

    private static long Align(long bytes) => Math.Max(MinObjectBytes, (bytes + 7) & ~7L);

    // Each object has a weight: how many others it stands for, because the arrays above it were sampled.
    // One that turns up twice is shared, and stands only for itself.
    private static long Measure(object root, bool isBoxed)
    {
        Queue<(object Value, double Weight, bool IsOnHeap)> pending = new([(root, 1, isBoxed)]);
        Dictionary<object, bool> isShared = new(ReferenceEqualityComparer.Instance) { [root] = false };
        double total = 0;
        for (int visits = 0; pending.TryDequeue(out (object Value, double Weight, bool IsOnHeap) next); visits++)
        {
            (object value, double weight, bool isOnHeap) = next;
            weight = isOnHeap && isShared[value] ? 1 : weight;
            if (value is IHeapSize or string)
            {
                total += weight * (value is string text ? StringBytes(text) : ((IHeapSize)value).HeapBytes);
                continue;
            }

            Layout layout = Layouts[value.GetType()];
            total += isOnHeap ? weight * (value is Array all ? Align(HeaderBytes + 8 + (all.LongLength * layout.Bytes)) : layout.Bytes) : 0;
            if (visits >= MaxVisits)
            {
                continue;
            }

            foreach (FieldInfo field in layout.References)
            {
                Add(field.GetValue(value), weight, field.FieldType);
            }

            if (layout.ItemType is { } itemType)
            {
                Array items = value as Array ?? (Array)TypeShape.Of(value.GetType()).Items(value);
                long count = Math.Min(items.LongLength, Samples);
                for (long i = 0; i < count; i++)
                {
                    // One pick in each stretch, at an uneven place, so that a periodic pattern does not mislead.
                    long start = i * items.LongLength / count;
                    long length = ((i + 1) * items.LongLength / count) - start;
                    Add(ItemAt(items, start + (long)(StableHash.Of((ulong)i + 1) % (ulong)length)), weight * length, itemType);
                }
            }
        }

        return (long)total;

        void Add(object? value, double weight, Type declared)
        {
            if (value is null)
            {
                return;
            }

            if (declared.IsValueType || isShared.TryAdd(value, false))
            {
                pending.Enqueue((value, weight, !declared.IsValueType));
            }
            else
            {
                isShared[value] = true;
            }
        }
    }

    private static object? ItemAt(Array array, long index)
    {
        if (array.GetType().IsSZArray)
        {
            return array.GetValue(index);
        }

        int[] indices = new int[array.Rank];
        for (int dimension = array.Rank - 1; dimension >= 0; dimension--)
        {
            (index, long rest) = Math.DivRem(index, array.GetLength(dimension));
            indices[dimension] = (int)rest + array.GetLowerBound(dimension);
        }

        return array.GetValue(indices);
    }

    private sealed class Layout
    {
        public Layout(Type type)
        {
            if (type.IsArray)
            {
                Bytes = SlotBytes(type.GetElementType()!);
                ItemType = HasReferences(type.GetElementType()!) ? type.GetElementType() : null;
                return;
            }

            FieldInfo[] fields = type.InstanceFields();
            Bytes = Align(HeaderBytes + (type.IsValueType ? SlotBytes(type) : fields.Sum(field => SlotBytes(field.FieldType))));
            TypeShape shape = TypeShape.Of(type);
            if (shape is InlineArrayShape)
            {
                ItemType = shape.ItemType;
            }
            else if (shape is not (RefusedShape or DelegateShape) && !IsShared(type))
            {
                References = [.. fields.Where(field => HasReferences(field.FieldType) && !IsGroupLink(field))];
            }
        }

        /// <summary>The size of the object, or of one element of an array.</summary>
        public long Bytes { get; }

        public FieldInfo[] References { get; } = [];

        /// <summary>The type of the elements, if they hold references.</summary>
        public Type? ItemType { get; }

        private static long SlotBytes(Type type) => type.IsValueType ? RuntimeHelpers.SizeOf(type.TypeHandle) : IntPtr.Size;

        private static bool HasReferences(Type type) =>
            type.IsValueType
                ? !type.IsPrimitive && Array.Exists(type.InstanceFields(), field => HasReferences(field.FieldType))
                : !type.IsPointer && !type.IsFunctionPointer;

        // These lead into caches that the whole process shares.
        private static bool IsShared(Type type) =>
            type.Namespace is "System.Reflection" or "System.Globalization" || type.IsAssignableTo(typeof(Type));

        // LINQ chains its groups to each other, but a group does not keep the others once it has travelled.
        private static bool IsGroupLink(FieldInfo field) =>
            field.Name is "_next" or "_hashNext" && field.DeclaringType!.DefinitionName() == "System.Linq.Grouping`2";
    }
}
