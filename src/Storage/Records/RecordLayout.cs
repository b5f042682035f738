using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Checks that a struct's bytes are all data, so that a file of them means the same in every program.</summary>
internal static class RecordLayout
{
    public static void Check(Type type, string operatorName)
    {
        if (Problem(type) is { } problem)
        {
            throw new DryadPlanException($"{operatorName} cannot use {type.Name}, since {problem}");
        }
    }

    public static int SizeOf(Type type) => RuntimeHelpers.SizeOf(type.TypeHandle);

    /// <summary>The primitive types of its fields, in order.</summary>
    public static string Describe(Type type) =>
        type.IsEnum ? Enum.GetUnderlyingType(type).Name
        : type.IsPrimitive ? type.Name
        : string.Join(' ', type.InstanceFields().Select(field => Describe(field.FieldType)));

    private static string? Problem(Type type)
    {
        if (type.IsPrimitive || type.IsEnum)
        {
            return null;
        }

        if (!type.IsValueType)
        {
            return $"it holds a {type.Name}, which is not data. Use a struct of numbers and inline arrays.";
        }

        FieldInfo[] fields = type.InstanceFields();
        int repeats = Math.Max(type.InlineLength(), 1);
        long used = type.IsExplicitLayout ? Covered(fields) : repeats * fields.Sum(field => (long)SizeOf(field.FieldType));

        // The struct behind a fixed buffer declares only its first element.
        return fields.Select(field => Problem(field.FieldType)).FirstOrDefault(problem => problem is not null) ?? (
                used == SizeOf(type) || type.IsDefined(typeof(UnsafeValueTypeAttribute))
                    ? null
                    : $"{type.Name} has padding: its fields fill {used} of its {SizeOf(type)} bytes. "
                        + "Use a struct marked [StructLayout(LayoutKind.Sequential, Pack = 1)], or add fields that fill the gaps."
            );
    }

    private static long Covered(FieldInfo[] fields)
    {
        (long covered, long end) = (0, 0);
        foreach (
            (int start, int size) in fields.Select(f => (f.GetCustomAttribute<FieldOffsetAttribute>()!.Value, SizeOf(f.FieldType))).Order()
        )
        {
            covered += Math.Max(start + size - Math.Max(start, end), 0);
            end = Math.Max(end, start + size);
        }

        return covered;
    }
}
