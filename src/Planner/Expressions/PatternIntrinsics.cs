using System.Reflection;
using System.Text.RegularExpressions;

namespace DryadNet.Planner.Expressions;

/// <summary>Has a regular expression that is the same for all rows run on the thread's own instance from <see cref="Patterns"/>.</summary>
internal static class PatternIntrinsics
{
    private static readonly MethodInfo For = typeof(Patterns).GetMethod(nameof(Patterns.For))!;

    public static Expression? Lower(Expression node)
    {
        if (
            node is not MethodCallExpression { Method: var method } call
            || method.DeclaringType != typeof(Regex)
            || method.Name is not (nameof(Regex.IsMatch) or nameof(Regex.Match) or nameof(Regex.Replace) or nameof(Regex.Count))
            || (call.Object is null ? OfStaticCall(call) : OfInstanceCall(call)) is not var (pattern, arguments)
        )
        {
            return null;
        }

        return method.Name == nameof(Regex.IsMatch) && arguments is [var input] && TextIntrinsics.IsDecode(input, out Expression? text)
            ? Trees.Call(typeof(Utf8Strings), nameof(Utf8Strings.IsMatch), null, pattern, text)
            : Expression.Call(
                pattern,
                typeof(Regex).GetMethod(
                    method.Name,
                    BindingFlags.Public | BindingFlags.Instance,
                    [.. arguments.Select(each => each.Type)]
                )!,
                arguments
            );
    }

    /// <summary>Whether a node only matches, or reads a match. With a timeout, the outcome would depend on the machine.</summary>
    public static bool IsPure(Expression node) =>
        node switch
        {
            MethodCallExpression call when call.Method == For => true,
            MethodCallExpression call when call.Method.DeclaringType == typeof(Regex) => call.Method.Name
                is nameof(Regex.IsMatch)
                    or nameof(Regex.Match)
                    or nameof(Regex.Replace)
                    or nameof(Regex.Count)
                && call.Arguments.All(argument => Effects.IsBuiltIn(argument.Type) && argument.Type != typeof(TimeSpan))
                && (call.Object is null || IsOwn(call.Object) || HasNoTimeout(call.Object)),
            MethodCallExpression call when call.Method.DeclaringType == typeof(GroupCollection) => call.Method.Name == "get_Item",
            MemberExpression { Member.DeclaringType: var type, Expression: not null } => typeof(Capture).IsAssignableFrom(type),
            _ => false,
        };

    private static bool IsOwn(Expression pattern) => pattern is MethodCallExpression call && call.Method == For;

    private static bool HasNoTimeout(Expression pattern) =>
        pattern is CapturedValue { Value: Regex regex } && regex.MatchTimeout == Regex.InfiniteMatchTimeout;

    private static (Expression Pattern, Expression[] Arguments)? OfStaticCall(MethodCallExpression call)
    {
        Expression[] rest = [call.Arguments[0], .. call.Arguments.Skip(2)];
        Expression options = rest[^1].Type == typeof(RegexOptions) ? rest[^1] : Expression.Constant(RegexOptions.None);
        rest = rest[^1] == options ? rest[..^1] : rest;
        return
            call.Arguments[1] is ConstantExpression { Value: string } or CapturedValue { Value: string }
            && options is ConstantExpression or CapturedValue
            && rest.All(argument => argument.Type == typeof(string))
            ? (Expression.Call(For, call.Arguments[1], options), rest)
            : null;
    }

    /// <summary>An instance can be made anew unless it may ignore case by the culture in which it was made.</summary>
    private static (Expression Pattern, Expression[] Arguments)? OfInstanceCall(MethodCallExpression call) =>
        call.Object is CapturedValue { Value: Regex regex }
        && regex.GetType() == typeof(Regex)
        && HasNoTimeout(call.Object)
        && (
            regex.Options.HasFlag(RegexOptions.CultureInvariant)
            || !(regex.Options.HasFlag(RegexOptions.IgnoreCase) || Regex.IsMatch(regex.ToString(), @"\(\?[-+a-zA-Z]*[iI]"))
        )
        && call.Arguments.All(argument => argument.Type == typeof(string))
            ? (
                Expression.Call(For, CapturedValue.Of(regex.ToString(), "a pattern"), CapturedValue.Of(regex.Options, "its options")),
                [.. call.Arguments]
            )
            : null;
}
