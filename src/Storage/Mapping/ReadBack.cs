using System.Collections.Concurrent;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Refuses to write values that would read back as something else.</summary>
internal static class ReadBack
{
    private static readonly ConcurrentDictionary<(Type Declared, Type Actual), bool> Covered = [];

    /// <summary>
    /// Whether the members of a declared type say all about a value. An interface or an abstract class may be implemented.
    /// </summary>
    public static bool Covers(Type declared, Type actual) =>
        declared == actual
        || (declared.IsAbstract && Covered.GetOrAdd((declared, actual), pair => !Names(pair.Actual).Except(Names(pair.Declared)).Any()));

    public static DryadException Subclass(Type declared, Type actual, string advice) =>
        new($"Cannot write a {Types.Name(actual)} as a {Types.Name(declared)}: it would not read back as what it is. {advice}");

    public static DryadException Null(Member member) =>
        new(
            $"Cannot write the null in {member}: the member is not nullable, so the null would not read back. "
                + "Declare it with a question mark, or replace the null with ??."
        );

    /// <summary>A check of an element that is to be written as a row of its members, or null if every element passes.</summary>
    public static Action<T>? RowCheck<T>() => RowChecks<T>.Check.Value;

    private static IEnumerable<string> Names(Type type) => RecordMap.Declared(type).Select(member => member.Name);

    private static Action<T>? CompileRowCheck<T>()
    {
        Member[] written = RecordMap.Readable(typeof(T));
        if (written[0].Info is null)
        {
            return null;
        }

        Action<T>? check = typeof(T).IsSealed ? null : RequireDeclaredType;

        // A reader leaves a get-only member to the constructor, which need not give it the value that it had.
        Member[] stored = Array.FindAll(
            written,
            member => !member.HasSetter && (member.Info is not PropertyInfo property || Members.TrivialGetter(property) is not null)
        );
        if (stored.Length == 0 || RecordMap.TryOf(typeof(T)) is not { } map)
        {
            return check;
        }

        (Member Member, Func<T, object?> Get)[] unset =
        [
            .. stored.ExceptBy(map.Members.Select(member => member.Name), member => member.Name).Select(m => (m, m.Getter<T, object?>())),
        ];
        if (unset.Length == 0)
        {
            return check;
        }

        ParameterExpression original = Expression.Parameter(typeof(T));
        Expression[] values = [.. map.Members.Select(member => Expression.MakeMemberAccess(original, member.Info!))];
        Func<T, T> remake = Expression.Lambda<Func<T, T>>(map.Construct(values), original).Compile();
        return check + (element => RequireSame(element, element is null ? element : remake(element), unset));
    }

    private static void RequireDeclaredType<T>(T element)
    {
        if (element is not null && !Covers(typeof(T), element.GetType()))
        {
            throw Subclass(typeof(T), element.GetType(), "Select the members that you want into a record, or write each type by itself.");
        }
    }

    private static void RequireSame<T>(T element, T remade, (Member Member, Func<T, object?> Get)[] members)
    {
        foreach ((Member member, Func<T, object?> get) in members)
        {
            if (!System.Collections.StructuralComparisons.StructuralEqualityComparer.Equals(get(element), get(remade)))
            {
                throw new DryadException(
                    $"Cannot write {member} of {Types.Name(typeof(T))}: nothing can set it, so its value would not read back. "
                        + "Give it a setter or a constructor parameter, or mark it [NotMapped]."
                );
            }
        }
    }

    private static class RowChecks<T>
    {
        public static readonly Lazy<Action<T>?> Check = new(CompileRowCheck<T>);
    }
}
