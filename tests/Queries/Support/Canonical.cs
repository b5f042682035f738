using System.Collections;
using System.Collections.Concurrent;
using System.Globalization;
using System.Reflection;
using System.Text;

namespace DryadNet.Tests;

/// <summary>Values as text that tells apart what Equals does not: -0.0, decimal scale, DateTime.Kind, null against empty.</summary>
internal static class Canonical
{
    private static readonly ConcurrentDictionary<Type, FieldInfo[]> Fields = [];

    public static string Show(object? value) => Append(new StringBuilder(), value).ToString();

    /// <summary>A small number that depends on the whole value, and is the same in every process.</summary>
    public static int Hash<T>(T value) => Show(value).Aggregate(0, (hash, c) => ((hash * 31) + c) % 5003);

    private static StringBuilder Append(StringBuilder text, object? value) =>
        value switch
        {
            null => text.Append("null"),
            string s => text.Append('"').Append(s).Append('"'),
            DateTime or DateTimeOffset or TimeOnly => text.Append(((IFormattable)value).ToString("O", CultureInfo.InvariantCulture)),
            IFormattable formattable => text.Append(formattable.ToString(null, CultureInfo.InvariantCulture)),
            bool or Version => text.Append(value),
            IEnumerable elements => AppendAll(AppendKey(text, elements), '[', elements.Cast<object>(), ']'),
            _ => AppendAll(
                text.Append(value.GetType().Name),
                '(',
                Fields.GetOrAdd(value.GetType(), FieldsOf).Select(f => f.GetValue(value)),
                ')'
            ),
        };

    private static FieldInfo[] FieldsOf(Type? type) =>
        type is null
            ? []
            :
            [
                .. FieldsOf(type.BaseType),
                .. type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly),
            ];

    private static StringBuilder AppendKey(StringBuilder text, IEnumerable elements) =>
        elements.GetType().GetInterface(typeof(IGrouping<,>).Name) is { } grouping
            ? Append(text, grouping.GetProperty("Key")!.GetValue(elements)).Append(':')
            : text;

    private static StringBuilder AppendAll(StringBuilder text, char open, IEnumerable<object?> values, char close)
    {
        text.Append(open);
        foreach ((int index, object? value) in values.Index())
        {
            Append(index == 0 ? text : text.Append(", "), value);
        }

        return text.Append(close);
    }
}
