using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Queries;

/// <summary>Copies values between emitted types and their <see cref="AnonymousTwins"/>, where they enter a job or leave it.</summary>
internal static class TwinValues
{
    public static object? ToTwin(object? value) => value is null ? null : Convert(value, AnonymousTwins.Of(value.GetType()));

    public static T ToOriginal<T>(object? value) => (T)Convert(value, typeof(T))!;

    public static IEnumerable<T> Each<T>(IEnumerable values) => values.Cast<object?>().Select(ToOriginal<T>);

    private static object? Convert(object? value, Type target)
    {
        if (value is null)
        {
            return null;
        }

        // Where any object will do, the program still gets its own type back.
        target = target == typeof(object) ? AnonymousTwins.OriginalOf(value.GetType()) : Nullable.GetUnderlyingType(target) ?? target;
        if (target.IsInstanceOfType(value))
        {
            return value;
        }

        if (target.IsAnonymous())
        {
            PropertyInfo[] properties = AnonymousTwins.PropertiesOf(target);
            object?[] values = [.. properties.Select(p => Convert(value.GetType().GetProperty(p.Name)!.GetValue(value), p.PropertyType))];
            return Construct(target, properties, values);
        }

        return value is IEnumerable items && (target.IsArray || target.IsInterface)
            ? Generics.Call<object>(typeof(TwinValues), nameof(Sequence), [target.ElementType()!], items, target)
            : Fields(value, target);
    }

    private static object Construct(Type anonymous, PropertyInfo[] properties, object?[] values)
    {
        if (anonymous.GetConstructor([.. properties.Select(property => property.PropertyType)]) is { } constructor)
        {
            return constructor.Invoke(values);
        }

        object created = Activator.CreateInstance(anonymous)!;
        foreach ((PropertyInfo property, object? value) in properties.Zip(values))
        {
            property.SetValue(created, value);
        }

        return created;
    }

    private static object Sequence<T>(IEnumerable items, Type target)
    {
        List<T> elements = [.. Each<T>(items)];
        if (target.IsGenericType && target.GetGenericTypeDefinition() == typeof(IGrouping<,>))
        {
            object? key = items.GetType().Implementation(typeof(IGrouping<,>))!.GetProperty("Key")!.GetValue(items);
            return Generics.New<object>(
                typeof(JoinGroup<,>),
                target.GenericTypeArguments,
                Convert(key, target.GenericTypeArguments[0]),
                elements
            );
        }

        return target.IsArray ? elements.ToArray()
            : target.IsAssignableFrom(typeof(List<T>)) ? elements
            : target.IsAssignableFrom(typeof(IOrderedEnumerable<T>)) ? elements.OrderBy(_ => 0)
            : target.IsAssignableFrom(typeof(IOrderedQueryable<T>)) ? elements.AsQueryable()
            : throw Unconvertible(target);
    }

    /// <summary>Between two forms of one generic type, such as a tuple or a list. A table would have to hash its keys anew.</summary>
    private static object Fields(object value, Type target)
    {
        if (
            !value.GetType().HasSameMetadataDefinitionAs(target)
            || (value is IEnumerable && target.GetGenericTypeDefinition() != typeof(List<>))
        )
        {
            throw Unconvertible(target);
        }

        object copy = RuntimeHelpers.GetUninitializedObject(target);
        foreach ((FieldInfo from, FieldInfo to) in value.GetType().InstanceFields().Zip(target.InstanceFields()))
        {
            to.SetValue(copy, Convert(from.GetValue(value), to.FieldType));
        }

        return copy;
    }

    private static DryadPlanException Unconvertible(Type target) =>
        new($"A {target.Display()} holds a type that was emitted at run time, and cannot enter or leave a job. Use a list or an array.");
}
