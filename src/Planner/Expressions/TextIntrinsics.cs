using System.Diagnostics.CodeAnalysis;
using System.Reflection;

namespace DryadNet.Planner.Expressions;

/// <summary>Turns string methods on decoded text into their twins in <see cref="Utf8Strings"/>, so that no string is made.</summary>
internal static class TextIntrinsics
{
    private static readonly MethodInfo DecodeValid = typeof(Utf8Text).GetMethod(nameof(Utf8Text.Decode))!;
    private static readonly MethodInfo DecodeSlice = typeof(Utf8Strings).GetMethod(nameof(Utf8Strings.DecodeSlice))!;

    public static MethodInfo Equal { get; } = typeof(Utf8Strings).GetMethod(nameof(Utf8Strings.Equal))!;

    public static bool IsDecode(Expression value, [NotNullWhen(true)] out Expression? text)
    {
        text =
            value is not MethodCallExpression call ? null
            : call.Method == DecodeValid ? call.Object
            : call.Method == DecodeSlice ? call.Arguments[0]
            : null;
        return text is not null;
    }

    /// <summary>Whether a decoded text, or what is cut from it, may hold half a surrogate pair.</summary>
    public static bool IsSlice(Expression decoded) =>
        decoded.Contains(node => node is MethodCallExpression call && call.Method == DecodeSlice);

    public static Expression Decode(Expression text, bool isSlice) =>
        isSlice ? Expression.Call(DecodeSlice, text) : Expression.Call(text, DecodeValid);

    /// <summary>Whether it is a decoded text split at one constant ASCII character.</summary>
    public static bool IsSplit(Expression value, [NotNullWhen(true)] out Expression? text, out char separator, out bool removesEmpty)
    {
        (text, separator, removesEmpty) = (null, default, false);
        if (
            value is not MethodCallExpression { Method.Name: nameof(string.Split), Object: { } owner, Arguments: [var first, ..] arguments }
            || arguments.Count > 2
        )
        {
            return false;
        }

        object? options = arguments.Count == 1 ? StringSplitOptions.None : (arguments[1] as ConstantExpression)?.Value;
        separator = (first is NewArrayExpression { NodeType: ExpressionType.NewArrayInit, Expressions: [var only] } ? only : first) switch
        {
            ConstantExpression { Value: char one } => one,
            ConstantExpression { Value: string { Length: 1 } one } => one[0],
            _ => char.MaxValue,
        };
        removesEmpty = options is StringSplitOptions.RemoveEmptyEntries;
        return char.IsAscii(separator) && (removesEmpty || options is StringSplitOptions.None) && IsDecode(owner, out text);
    }

    public static Expression? Lower(Expression node) =>
        node switch
        {
            MemberExpression { Member.Name: nameof(string.Length), Expression: { } owner } when IsDecode(owner, out Expression? text) =>
                Call(nameof(Utf8Strings.Length), text),
            UnaryExpression { NodeType: ExpressionType.ArrayLength } length
                when IsSplit(length.Operand, out Expression? text, out char separator, out bool removes) && !removes => Call(
                nameof(Utf8Strings.FieldCount),
                text,
                Expression.Constant(separator)
            ),
            BinaryExpression { NodeType: ExpressionType.ArrayIndex } index
                when IsSplit(index.Left, out Expression? text, out char separator, out bool removes) && !removes => Decode(
                Call(nameof(Utf8Strings.Field), text, Expression.Constant(separator), index.Right),
                IsSlice(index.Left)
            ),
            BinaryExpression { NodeType: ExpressionType.Equal or ExpressionType.NotEqual } test
                when test.Method?.DeclaringType == typeof(string) => LowerEquality(test),
            MethodCallExpression { Object: CapturedValue { Value: ValueSet<string> } set, Arguments: [var sought] }
                when IsDecode(sought, out Expression? text) => Expression.Call(set, nameof(ValueSet<>.ContainsText), null, text),
            MethodCallExpression { Object: { } owner } call when IsDecode(owner, out Expression? text) => LowerInstance(call, text),
            MethodCallExpression { Object: null, Arguments: [var first, ..] } call when IsDecode(first, out Expression? text) =>
                LowerStatic(call, text),
            _ => null,
        };

    private static Expression? LowerEquality(BinaryExpression test)
    {
        Expression? equal =
            IsDecode(test.Left, out Expression? text) && !IsDecode(test.Right, out _) ? Expression.Call(Equal, text, test.Right)
            : IsDecode(test.Right, out text) && !IsDecode(test.Left, out _) && Effects.IsPure(test.Left)
                ? Expression.Call(Equal, text, test.Left)
            : null;
        return equal is not null && test.NodeType == ExpressionType.NotEqual ? Expression.Not(equal) : equal;
    }

    private static Expression? LowerInstance(MethodCallExpression call, Expression text) =>
        (call.Method.Name, call.Arguments) switch
        {
            (nameof(string.Substring), _) => Decode(
                Call(nameof(Utf8Strings.Substring), [text, .. call.Arguments, StageValue.Texts]),
                isSlice: true
            ),
            (nameof(string.Contains), [var value]) => Call(nameof(Utf8Strings.Contains), text, value),
            (nameof(string.StartsWith), [var value]) when value.Type == typeof(char) => Call(nameof(Utf8Strings.StartsWith), text, value),
            (nameof(string.StartsWith) or nameof(string.EndsWith), [var value]) when value.Type == typeof(string) => Call(
                call.Method.Name,
                text,
                value,
                Expression.Constant(StringComparison.CurrentCulture)
            ),
            (nameof(string.StartsWith) or nameof(string.EndsWith) or nameof(string.Contains), [var value, var comparison])
                when value.Type == typeof(string) => Call(call.Method.Name, text, value, comparison),
            _ => null,
        };

    private static Expression? LowerStatic(MethodCallExpression call, Expression text)
    {
        Type? owner = call.Method.DeclaringType;
        if (owner == typeof(string) && call.Method.Name == nameof(string.IsNullOrEmpty))
        {
            return Call(nameof(Utf8Strings.IsNullOrEmpty), text);
        }

        Expression? provider = call.Arguments switch
        {
            [_] => Expression.Constant(null, typeof(IFormatProvider)),
            [_, var given] when typeof(IFormatProvider).IsAssignableFrom(given.Type) => given.As(typeof(IFormatProvider)),
            _ => null,
        };
        return
            call.Method.Name == nameof(int.Parse)
            && provider is not null
            && (owner == typeof(int) || owner == typeof(long) || owner == typeof(double))
            ? Call($"Parse{owner.Name}", text, provider)
            : null;
    }

    private static Expression Call(string method, params Expression[] arguments) =>
        Trees.Call(typeof(Utf8Strings), method, null, arguments);
}
