using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The bytes between the fields of a row without references, such as seven in a <c>long?</c>. They hold leftovers, which would make equal
/// rows look different when their producer runs again.
/// </summary>
internal static class Padding<T>
    where T : struct
{
    // Rows with every bit of every field set, enough to end where a vector does. Null if there is no padding.
    private static readonly byte[]? Mask = MaskOf((T)Filled(typeof(T)));

    public static void Clear(Span<byte> rows)
    {
        if (Mask is not { } mask)
        {
            return;
        }

        int at = 0;
        for (; rows.Length >= Vector<byte>.Count; rows = rows[Vector<byte>.Count..])
        {
            (new Vector<byte>(rows) & new Vector<byte>(mask, at)).CopyTo(rows);
            at = at + Vector<byte>.Count == mask.Length ? 0 : at + Vector<byte>.Count;
        }

        for (int i = 0; i < rows.Length; i++)
        {
            rows[i] &= mask[at + i];
        }
    }

    private static byte[]? MaskOf(T filled)
    {
        ReadOnlySpan<byte> bytes = MemoryMarshal.CreateReadOnlySpan(ref Unsafe.As<T, byte>(ref filled), Unsafe.SizeOf<T>());
        return bytes.Contains((byte)0) ? [.. Enumerable.Repeat(bytes.ToArray(), Vector<byte>.Count).SelectMany(row => row)] : null;
    }

    private static object Filled(Type type)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        FieldInfo[] fields = type.InstanceFields();
        byte[] ones = [.. Enumerable.Repeat(byte.MaxValue, RuntimeHelpers.SizeOf(type.TypeHandle))];

        // Fields do not tell all about unions, fixed buffers and vectors.
        bool isWhole =
            type.IsPrimitive
            || type.IsEnum
            || type.InlineLength() > 0
            || (ones.Length > 1 && type.StructLayoutAttribute is { Value: LayoutKind.Explicit } or { Size: > 0 })
            || type.DefinitionName() == "System.Numerics.Vector`1"
            || Array.Exists(fields, field => !field.FieldType.IsValueType);
        if (isWhole)
        {
            return RuntimeHelpers.Box(ref ones[0], type.TypeHandle)!;
        }

        object value = RuntimeHelpers.GetUninitializedObject(type);
        Array.ForEach(fields, field => field.SetValue(value, Filled(field.FieldType)));
        return value;
    }
}
