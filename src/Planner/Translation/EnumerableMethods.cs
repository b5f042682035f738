using System.Collections;
using System.Collections.Concurrent;
using System.Reflection;

namespace DryadNet.Planner.Translation;

/// <summary>Finds the method of <see cref="Enumerable"/> that a method of <see cref="Queryable"/> stands for.</summary>
internal static class EnumerableMethods
{
    private static readonly ILookup<string, MethodInfo> ByName = typeof(Enumerable)
        .GetMethods(BindingFlags.Public | BindingFlags.Static)
        .ToLookup(method => method.Name);

    private static readonly ConcurrentDictionary<MethodInfo, MethodInfo> Known = [];

    public static MethodInfo For(MethodInfo queryable) => Known.GetOrAdd(queryable, Find);

    private static MethodInfo Find(MethodInfo queryable)
    {
        Type[] typeArguments = queryable.GetGenericArguments();
        ParameterInfo[] declared = (queryable.IsGenericMethod ? queryable.GetGenericMethodDefinition() : queryable).GetParameters();
        Type[] wanted =
        [
            .. queryable
                .GetParameters()
                .Select((p, i) => declared[i].ParameterType.IsGenericParameter ? p.ParameterType : Plain(p.ParameterType)),
        ];
        return ByName[queryable.Name == nameof(Queryable.AsQueryable) ? nameof(Enumerable.AsEnumerable) : queryable.Name]
                .Where(method => method.GetGenericArguments().Length == typeArguments.Length)
                .Select(method => method.IsGenericMethod ? method.MakeGenericMethod(typeArguments) : method)
                .FirstOrDefault(method => method.GetParameters().Select(p => p.ParameterType).SequenceEqual(wanted))
            ?? throw new DryadPlanException(
                $"LINQ to Objects has no counterpart of {queryable}. Use another overload of {queryable.Name}."
            );
    }

    private static Type Plain(Type type) =>
        (type.IsGenericType ? type.GetGenericTypeDefinition() : type) switch
        {
            var t when t == typeof(IQueryable) => typeof(IEnumerable),
            var t when t == typeof(IQueryable<>) => typeof(IEnumerable<>).MakeGenericType(type.GenericTypeArguments),
            var t when t == typeof(IOrderedQueryable<>) => typeof(IOrderedEnumerable<>).MakeGenericType(type.GenericTypeArguments),
            var t when t == typeof(Expression<>) => type.GenericTypeArguments[0],
            _ => type,
        };
}
