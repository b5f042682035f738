global using System.Linq.Expressions;
global using DryadNet.Vertex;
// A column is a variable that a plan node defines. Expressions name columns as their free parameters.
global using Column = System.Linq.Expressions.ParameterExpression;
