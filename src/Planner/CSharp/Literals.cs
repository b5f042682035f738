using System.Globalization;
using System.Text;

namespace DryadNet.Planner.CSharp;

/// <summary>Writes values as C# of exactly their type and bits.</summary>
internal static class Literals
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    public static string Of(object value, TypeNames names) =>
        value switch
        {
            string text => Quote(text),
            bool flag => flag ? "true" : "false",
            char c => c is >= ' ' and <= '~' and not ('\'' or '\\') ? $"'{c}'" : $"'{Escape(c)}'",
            int number => Signed(number.ToString(Invariant)),
            uint number => number.ToString(Invariant) + "U",
            long number => Signed(number.ToString(Invariant) + "L"),
            ulong number => number.ToString(Invariant) + "UL",
            sbyte or byte or short or ushort => $"(({names.Of(value.GetType())}){Of(Convert.ToInt32(value, Invariant), names)})",
            nint number => $"unchecked((nint){Of((long)number, names)})",
            nuint number => $"unchecked((nuint){Of((ulong)number, names)})",
            float number when float.IsFinite(number) => Signed(number.ToString("R", Invariant) + "F"),
            float number => $"global::System.BitConverter.Int32BitsToSingle({Of(BitConverter.SingleToInt32Bits(number), names)})",
            double number when double.IsFinite(number) => Signed(number.ToString("R", Invariant) + "D"),
            double number => $"global::System.BitConverter.Int64BitsToDouble({Of(BitConverter.DoubleToInt64Bits(number), names)})",
            decimal number when number == 0 && decimal.IsNegative(number) => $"new decimal(0, 0, 0, true, {number.Scale})",
            decimal number => Signed(number.ToString(Invariant) + "M"),
            Enum member when Enum.GetName(member.GetType(), member) is { } name =>
                $"{names.Of(member.GetType())}.{Identifiers.Escape(name)}",
            Enum member => $"(({names.Of(member.GetType())}){Of(Convert.ChangeType(member, member.GetTypeCode(), Invariant), names)})",
            DateTime time => $"new global::System.DateTime({Of(time.Ticks, names)}, {Of(time.Kind, names)})",
            Type { IsGenericTypeDefinition: true } type => $"typeof({Unbound(names.Of(type))})",
            Type type => $"typeof({names.Of(type)})",
            _ => throw new ArgumentException($"C# has no literal of type {value.GetType()}.", nameof(value)),
        };

    /// <summary>A string literal in printable ASCII, whatever the text holds.</summary>
    public static string Quote(string text)
    {
        var literal = new StringBuilder("\"");
        foreach (char c in text)
        {
            _ =
                c is '"' or '\\' ? literal.Append('\\').Append(c)
                : c is >= ' ' and <= '~' ? literal.Append(c)
                : literal.Append(Escape(c));
        }

        return literal.Append('"').ToString();
    }

    private static string Escape(char c) => "\\u" + ((int)c).ToString("X4", Invariant);

    private static string Signed(string literal) => literal[0] == '-' ? $"({literal})" : literal;

    // Dictionary<T0, T1> becomes Dictionary<,>.
    private static string Unbound(string name)
    {
        bool inside = false;
        return string.Concat(name.Where(c => (inside = c == '<' || (inside && c != '>')) is false || c is '<' or ','));
    }
}
